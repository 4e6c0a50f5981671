// Daily nutrient bounds, their sources, and gauges of a day's totals.

import { createList, el } from "../common/dom.js";
import { capitalize, formatNumber, parseNutrientName } from "../common/format.js";

const SOURCE_LABELS = { medical: "medical limit", asked: "as asked", usual: "a usual amount" };
// A gauge's scale ends at this multiple of the highest bound or total.
const GAUGE_HEADROOM = 1.2;

const formatAmount = (value) => formatNumber(value, value < 10 ? 1 : 0);

function formatRange(min, max) {
  if (max === null) return `at least ${formatNumber(min, 2)}`;
  return min === null ? `at most ${formatNumber(max, 2)}` : `${formatNumber(min, 2)} to ${formatNumber(max, 2)}`;
}

/** Render each daily bound with its source. */
export const renderBoundList = (bounds) =>
  createList("bounds", bounds.map(({ label, unit, min, max, source, set_by }) => [
    el("strong", {}, `${capitalize(label)} ${formatRange(min, max)} ${unit} a day`),
    " ",
    el("span", { "data-source": source }, capitalize(set_by ?? SOURCE_LABELS[source])),
  ]));

/** Render a gauge for each bounded nutrient, and the other totals as text. */
export function renderDayTotals(totals, bounds) {
  const boundedNames = Object.keys(totals).filter((name) => bounds.some((bound) => bound.nutrient === name));
  const unboundedLabels = Object.entries(totals)
    .filter(([name, total]) => total !== null && !boundedNames.includes(name))
    .map(([name, total]) =>
      `${capitalize(parseNutrientName(name).label)} ${formatAmount(total)} ${parseNutrientName(name).unit}`);
  return el("div", { class: "totals" },
    boundedNames.map((name) => renderGauge(totals[name], bounds.filter((bound) => bound.nutrient === name))),
    createList("others", unboundedLabels) || (!boundedNames.length &&
      el("p", { class: "fine" }, "Totals are unknown.")));
}

/** Render `total` against the strictest minimum and maximum in `bounds`. */
function renderGauge(total, bounds) {
  const findStrictest = (side, pick) => {
    const values = bounds.map((bound) => bound[side]).filter((value) => value !== null);
    return values.length ? pick(...values) : null;
  };
  const [min, max, { label, unit }] = [findStrictest("min", Math.max), findStrictest("max", Math.min), bounds[0]];
  const scaleMax = GAUGE_HEADROOM * Math.max(total, min, max) || 1;
  const track = el("span", { class: "track", "aria-hidden": "true" });
  for (const [name, value] of Object.entries({ from: min, to: max ?? scaleMax, at: total })) {
    track.style.setProperty(`--${name}`, `${(100 * value) / scaleMax}%`);
  }
  return el("p", { class: "gauge" },
    el("span", {}, `${capitalize(label)} `,
      el("strong", {}, total == null ? "unknown" : `${formatAmount(total)} ${unit}`)),
    " ",
    el("small", {}, formatRange(min, max)),
    total != null && track);
}
