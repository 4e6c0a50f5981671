// Bar and interval charts. Values are also given as text, so the graphics are hidden from screen readers.

import { el } from "../common/dom.js";

function renderMark(kind, from, to = from) {
  const element = el("span", { class: kind });
  element.style.left = `${100 * from}%`;
  if (kind !== "dot" && kind !== "rule") element.style.width = `${100 * (to - from)}%`;
  return element;
}

const renderTrack = (...marks) => el("div", { class: "track", "aria-hidden": "true" }, marks);

/** Render `rows` of `{ label, text, share }`, with optional `isFaint` and a darker `part`. */
export const renderBarChart = (rows) =>
  el("ul", { class: "bars" }, rows.map(({ label, text, share, part, isFaint }) =>
    el("li", {},
      el("span", {}, label),
      renderTrack(renderMark(isFaint || part !== undefined ? "bar faint" : "bar", 0, share),
        part > 0 && renderMark("bar", 0, part)),
      el("span", { class: "amount" }, text))));

/** Render `rows` of `{ label, text, rate, low, high, reference }` on evenly spaced `[value, text]` ticks. */
export function renderIntervalChart(rows, ticks) {
  const [[axisMin], [axisMax]] = [ticks[0], ticks.at(-1)];
  const scaleToAxis = (value) => (value - axisMin) / (axisMax - axisMin);
  return el("div", { class: "intervals" },
    rows.map(({ label, text, rate, low, high, reference }) => [
      el("p", {}, el("strong", {}, label), " ", el("span", {}, text)),
      renderTrack(renderMark("span", scaleToAxis(low), scaleToAxis(high)), renderMark("rule", scaleToAxis(reference)),
        renderMark("dot", scaleToAxis(rate))),
    ]),
    el("div", { class: "axis", "aria-hidden": "true" }, ticks.map(([, text]) => el("span", {}, text))));
}

/** Render a legend from `[markClass, label]` entries. */
export const renderLegend = (...entries) =>
  el("p", { class: "legend fine", "aria-hidden": "true" },
    entries.map(([kind, label]) => el("span", {}, el("i", { class: kind }), label)));
