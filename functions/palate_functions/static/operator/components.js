// Layout and list components of the operator console.

import { el } from "../common/dom.js";

/** Render a screen with `lead` below its title and `actions` beside both. */
export const renderScreen = ({ title, lead, actions }, ...children) =>
  el("section", { class: "screen stack" },
    el("div", { class: "row heading" }, el("div", {}, el("h1", {}, title), el("p", { class: "hint" }, lead)), actions),
    children);

/** Lay out `panels` in columns. */
export const renderColumns = (...panels) => el("div", { class: "columns" }, panels);

/** Render tiles from `[label, value, note]` entries. A null value means unknown. */
export const renderStats = (...stats) =>
  el("dl", { class: "figures" }, stats.map(([label, value, note]) =>
    el("div", { class: "panel" },
      el("dt", {}, label), el("dd", { class: "value" }, value ?? "–"), el("dd", { class: "fine" }, note))));

/** Render a badge. `tone` is "good", "warn", "bad" or "idle". */
export const renderBadge = (tone, text) => el("span", { class: `flag ${tone}` }, text);

/** Render a list row with `note` below its title and `controls` beside it. */
export const renderRow = (title, note, ...controls) =>
  el("li", { class: "row" },
    el("div", {}, el("div", { class: "named" }, title), el("div", { class: "fine" }, note)),
    el("div", { class: "controls" }, controls));

/** Wrap rendered rows in a list. */
export const renderRowList = (items) => el("ul", { class: "lines" }, items);

const MAX_ITEMS_WITHOUT_FILTER = 10;

/** Render a search input that hides non-matching `items`, or return false for a short list. */
export function renderListFilter(label, items) {
  const emptyStatus = el("p", { class: "hint", role: "status" });
  function applyFilter({ target }) {
    const words = target.value.toLowerCase().split(/\s+/);
    for (const item of items) item.hidden = !words.every((word) => item.textContent.toLowerCase().includes(word));
    emptyStatus.textContent = items.every((item) => item.hidden) ? "Nothing matches." : "";
  }
  return items.length > MAX_ITEMS_WITHOUT_FILTER &&
    el("div", { class: "finder" },
      el("input", { type: "text", "aria-label": label, placeholder: label, oninput: applyFilter }), emptyStatus);
}
