// The taste map: a grid on which similar dishes are adjacent, tinted by the probability of a like.

import { createList, el, setChildren } from "../common/dom.js";
import { formatPercent } from "../common/format.js";
import { loadStyles } from "../common/loading.js";

const MIN_CELL_PX = 52;
const VERDICT_LABELS = { liked: "Liked", disliked: "Passed on" };
// Smaller differences in probability must not span the whole colour scale.
const MIN_CHANCE_SPREAD = 0.15;

/** Load and render the map. `onOpen` gets the id of a clicked dish. */
export async function renderTasteMap(callApi, onOpen) {
  const columnCount = Math.floor((0.9 * innerWidth) / MIN_CELL_PX);
  const [{ side, cells, notes }] = await Promise.all([
    callApi("GET", `/map?side=${Math.min(Math.max(columnCount, 4), 10)}`),
    loadStyles(new URL("map.css", import.meta.url)),
  ]);
  if (!cells.length) return el("div", { class: "atlas" }, createList("notes", notes));

  const chances = cells.map(({ chance }) => chance).sort((a, b) => a - b);
  const [minChance, medianChance, maxChance] = [chances[0], chances[Math.floor(chances.length / 2)], chances.at(-1)];
  const isLearned = maxChance > minChance;
  const formatPrediction = ({ chance, verdict }) =>
    VERDICT_LABELS[verdict] ?? (isLearned ? `${formatPercent(chance)} chance of liking` : "Not judged yet");
  // Hidden from screen readers, because each button's label has the same text.
  const caption = el("p", { class: "atlas-caption", "aria-hidden": "true" },
    el("span", { class: "hint" }, "Similar dishes lie close together."));

  function createMapCell(cell) {
    const showCaption = () =>
      setChildren(caption, el("strong", {}, cell.title), el("span", { class: "hint" }, formatPrediction(cell)));
    const spread = Math.max(cell.chance > medianChance ? maxChance - medianChance : medianChance - minChance,
      MIN_CHANCE_SPREAD);
    const tint = (cell.chance - medianChance) / spread;
    const element = el("button",
      {
        type: "button",
        class: `spot ${tint < 0 ? "cool" : "warm"}`,
        "aria-label": `${cell.title}. ${formatPrediction(cell)}.`,
        "aria-haspopup": "dialog",
        onclick: () => onOpen(cell.id),
        onfocus: showCaption,
        onpointerenter: showCaption,
      },
      el("img", { src: cell.image, alt: "", loading: "lazy" }),
      cell.verdict && renderVerdictMark(cell.verdict));
    element.style.gridArea = `${cell.y + 1} / ${cell.x + 1}`;
    element.style.setProperty("--lean", tint);
    return { x: cell.x, y: cell.y, element };
  }

  const mapCells = cells.map(createMapCell);
  const grid = el("div",
    { class: "atlas-grid", role: "group", "aria-label": "Map of dishes. The arrow keys move between them." },
    mapCells.map(({ element }) => element));
  grid.style.setProperty("--side", side);
  enableRovingTabindex(mapCells);
  return el("div", { class: "atlas" },
    grid,
    caption,
    isLearned ? renderLegend(minChance, maxChance, cells) : el("p", { class: "fine" },
      "The quiz will colour the map in."),
    createList("notes", notes));
}

const renderVerdictMark = (verdict) => el("span", { class: `mark ${verdict}` });

const renderLegend = (minChance, maxChance, cells) =>
  el("div", { class: "atlas-legend" },
    el("p", { class: "scale" },
      el("span", {}, `Less likely, ${formatPercent(minChance)}`),
      el("span", {}, `More likely, ${formatPercent(maxChance)}`)),
    Object.entries(VERDICT_LABELS)
      .filter(([name]) => cells.some(({ verdict }) => verdict === name))
      .map(([name, label]) => el("p", {}, renderVerdictMark(name), label)));

/** Make a sparse grid one tab stop, navigable by arrow keys. `cells` are `{ x, y, element }` in reading order. */
export function enableRovingTabindex(cells) {
  // Left and right follow reading order, so that every cell is reachable.
  const targetFinders = {
    ArrowLeft: (index) => cells[index - 1],
    ArrowRight: (index) => cells[index + 1],
    ArrowUp: (index) => findNearestCell(cells, cells[index], -1),
    ArrowDown: (index) => findNearestCell(cells, cells[index], 1),
    Home: () => cells[0],
    End: () => cells.at(-1),
  };
  function setTabStop(activeCell) {
    for (const cell of cells) cell.element.tabIndex = cell === activeCell ? 0 : -1;
  }
  setTabStop(cells[0]);
  cells.forEach((cell, index) => {
    cell.element.addEventListener("focus", () => setTabStop(cell));
    cell.element.addEventListener("keydown", (event) => {
      if (!(event.key in targetFinders) || event.altKey || event.metaKey) return;
      event.preventDefault();
      targetFinders[event.key](index)?.element.focus();
    });
  });
}

function findNearestCell(cells, origin, direction) {
  const getDistance = ({ x, y }) => Math.abs(y - origin.y) + 2 * Math.abs(x - origin.x);
  return cells.filter(({ y }) => Math.sign(y - origin.y) === direction).sort((a, b) =>
    getDistance(a) - getDistance(b))[0];
}
