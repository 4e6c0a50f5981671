// The number of dishes that fit a client's restrictions, and the number that each restriction removes.

import { createList, el } from "../common/dom.js";
import { capitalize, formatCount, formatNumber } from "../common/format.js";

/** Render `rows` of `[name, note]`. */
export const renderNoteList = (rows) =>
  createList("leanings", rows.map(([name, note]) =>
    [el("span", {}, capitalize(name)), " ", el("span", { class: "fine" }, note)]));

/** Fetch the counts and render them. */
export async function loadFitSummary(callApi) {
  const { total, fitting, meals, removed, notes } = await callApi("POST", "/survey/preview", {});
  return el("div", { class: "fitting" },
    el("p", {},
      el("strong", {}, formatNumber(fitting)),
      ` of ${formatCount(total, "dish", "dishes")} fit, with ${formatCount(meals, "meal", "meals")}`),
    el("progress", { max: total, value: fitting, "aria-hidden": "true" }),
    renderNoteList(removed.map(({ label, dishes }) => [label, `hides ${formatNumber(dishes)}`])),
    createList("notes", notes));
}
