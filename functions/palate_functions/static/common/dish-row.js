// A dish as a compact list row.

import { renderPrice } from "./dish-details.js";
import { createList, el } from "./dom.js";

/** Render a dish row, without the `omittedNotes` that are already shown above the list. */
export function renderDishRow(dish, buttonAttributes, omittedNotes = [], footnote = null) {
  const filterNotes = (notes) => notes.filter((note) => !omittedNotes.includes(note));
  return el("li", { class: "line" },
    el("img", { src: dish.image, alt: "", loading: "lazy" }),
    el("div", { class: "about" },
      el("p", {}, el("button", { type: "button", "aria-haspopup": "dialog", ...buttonAttributes }, dish.title),
        renderPrice(dish)),
      createList("reasons", filterNotes(dish.reasons)),
      createList("cautions", filterNotes(dish.notes)),
      footnote && el("span", { class: "fine" }, footnote)));
}
