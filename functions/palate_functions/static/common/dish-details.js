// The dish details dialog, and the parts it shares with dish cards.

import { createList, el, openDialog } from "./dom.js";
import { renderEvidence } from "./evidence.js";
import { capitalize, formatCount, formatNumber, formatPrice, parseNutrientName } from "./format.js";

const NUTRITION_BASIS_LABELS = { serving: "Per serving", "100g": "Per 100 g" };

/**
 * Open and return a dish's dialog. `callApi` calls routes under /v1/diners/{id}; `actions` go below the
 * title. Requires dish-details.css.
 */
export function openDishDialog(callApi, dish, { venue = null, actions = null } = {}) {
  const closeButton = el("button", { type: "button", class: "close", "aria-label": "Close" });
  const dialog = openDialog("sheet",
    closeButton,
    el("img", { src: dish.image, alt: "" }),
    el("div", {},
      renderDishHeader(dish),
      renderRecipeFacts(dish),
      actions,
      el("h3", {}, "Ingredients"),
      createList("ingredients", dish.ingredients) || el("p", { class: "hint" }, "None are listed."),
      el("h3", {}, "Nutrition"),
      renderNutrition(dish, Object.keys(dish.nutrition), "Nutrition unknown"),
      createList("cautions", dish.notes),
      renderEvidence(() => callApi("POST", "/explanation", { dish: dish.id, venue }))));
  dialog.addEventListener("click", ({ target, detail }) => {
    // A backdrop click targets the dialog. A double click on the card must not close it again.
    if (target === closeButton || (target === dialog && detail < 2)) dialog.close();
  });
  return dialog;
}

/** Fetch a dish by id; undefined if it is dismissed, restricted or not served today. */
export const fetchRecommendedDish = async (callApi, id) =>
  (await callApi("POST", "/recommendations", { among: [id], course: "any", limit: 1 })).dishes[0];

/** Render the dish's price, if any. */
export const renderPrice = (dish) => dish.price !== null &&
  el("span", { class: "price" }, formatPrice(dish.price, dish.currency));

/** Render the cuisine, title, price and description. */
export const renderDishHeader = (dish, headingAttributes) => [
  el("p", { class: "eyebrow" }, [dish.cuisine, dish.course !== "meal" && dish.course].filter(Boolean).join(" · ")),
  el("h2", headingAttributes, dish.title),
  renderPrice(dish),
  dish.description !== "" && el("p", { class: "description" }, dish.description),
];

/** Render the nutrients in `names`, or `fallbackText` if all are unknown. */
export function renderNutrition(dish, names, fallbackText) {
  if (names.every((name) => dish.nutrition[name] == null)) return el("p", { class: "nutrition hint" }, fallbackText);
  const quality = dish.nutrition_quality === "stated" ? "" : `, ${dish.nutrition_quality}`;
  return el("div", { class: "nutrition" },
    el("dl", {}, names.map((name) => renderNutrient(name, dish.nutrition[name]))),
    el("p", { class: "fine" }, NUTRITION_BASIS_LABELS[dish.nutrition_per] + quality));
}

function renderNutrient(name, value) {
  const { label, unit } = parseNutrientName(name);
  let decimals = 0;
  if (value < 1) decimals = 2;
  else if (value < 10) decimals = 1;
  return el("div", {},
    el("dt", {}, capitalize(label)),
    el("dd", {}, value == null
      ? el("small", {}, "unknown")
      : [formatNumber(value, decimals), el("small", {}, ` ${unit}`)]));
}

const renderRecipeFacts = ({ minutes, servings, url }) =>
  createList("particulars", [
    minutes > 0 && formatCount(minutes, "minute", "minutes"),
    servings > 0 && `Serves ${formatNumber(servings, 1)}`,
    /^https?:\/\//i.test(url ?? "") &&
      el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "See it at its source"),
  ].filter(Boolean));
