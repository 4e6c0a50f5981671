// Compares the nutrition of a client's favourites and recommendations, as in Figure 15 of the Yum-me paper.

import { openDishDialog } from "../common/dish-details.js";
import { renderDishRow } from "../common/dish-row.js";
import { createList, el } from "../common/dom.js";
import { renderInlineNotice } from "../common/errors.js";
import { GOAL_LABELS, capitalize, formatCount, formatNumber, parseNutrientName } from "../common/format.js";
import { renderPanel } from "../common/panels.js";

const SERIES_LABELS = { favourites: "Favourites", recommended: "Recommended" };
const ROW_NUTRIENTS = ["calories", "protein_g", "fat_g"];

/** Render the nutrient medians and both dish lists. */
export async function renderNutritionSection({ callApi }) {
  const [favourites, recommended, { goals }, { nutrients }] = await Promise.all([
    callApi("GET", "/favourites"),
    callApi("POST", "/recommendations", { limit: 10 }),
    callApi("GET", "/profile"),
    callApi("GET", "/survey"),
  ]);
  const getGoal = (name) => goals[nutrients.find((item) => item.name === name)?.goal];
  const comparisons = favourites.comparison.filter((item) => item.favourites !== null || item.recommended !== null);
  const renderDishRows = (dishes, emptyText) =>
    dishes.length
      ? el("ol", { class: "lines" }, dishes.map((dish) => renderNutritionRow(callApi, dish)))
      : el("p", { class: "nothing" }, emptyText);
  return [
    favourites.dishes.length + favourites.hidden === 0
      ? renderInlineNotice("No favourites yet",
        ["Once your client has picked dishes in the quiz, their nutrition is compared here with what Palate recommends."])
      : renderPanel("Liked and offered",
        "The median in a serving, and how the recommendations differ from the favourites. Only reliable amounts count, and each nutrient has its own scale.",
        comparisons.length
          ? el("ul", { class: "contrasts" }, comparisons.map((item) => renderComparison(item, getGoal(item.nutrient))))
          : el("p", { class: "nothing" }, "None of these dishes has reliable nutrition.")),
    el("div", { class: "halves" },
      renderPanel("Favourites",
        favourites.hidden
          ? `Restrictions hide ${formatCount(favourites.hidden, "more favourite", "more favourites")}. The medians count those too.`
          : "What they liked, the latest first.",
        renderDishRows(favourites.dishes, "None to show.")),
      renderPanel("Recommended", "What Palate offers them now.",
        createList("notes", recommended.notes),
        renderDishRows(recommended.dishes, "No dish fits."))),
    el("p", { class: "fine" }, favourites.checked),
  ];
}

function renderComparison(medians, goal) {
  const { label, unit, favourites, recommended } = medians;
  const renderBar = (series) => {
    const value = medians[series];
    const bar = el("span", { class: `bar ${series}`, "aria-hidden": "true" });
    bar.style.setProperty("--share", value / (Math.max(favourites, recommended) || 1));
    return [
      el("dt", {}, SERIES_LABELS[series]),
      el("dd", {}, value !== null && bar,
        value === null ? "unknown" : `${formatNumber(value, value < 100 ? 1 : 0)} ${unit}`),
    ];
  };
  return el("li", {},
    el("div", {},
      el("h3", {}, capitalize(label)),
      goal && el("span", { class: "tag" }, `Goal: ${GOAL_LABELS[goal].toLowerCase()}`),
      favourites > 0 && recommended !== null && el("strong", {}, formatRelativeChange(recommended / favourites - 1))),
    el("dl", {}, Object.keys(SERIES_LABELS).map(renderBar)));
}

function formatRelativeChange(fraction) {
  const percentage = Math.round(100 * Math.abs(fraction));
  return percentage ? `${formatNumber(percentage)}% ${fraction < 0 ? "less" : "more"}` : "The same";
}

function renderNutritionRow(callApi, dish) {
  const amounts = ROW_NUTRIENTS.filter((name) => dish.nutrition[name] != null).map((name) =>
    `${formatNumber(dish.nutrition[name])} ${parseNutrientName(name).unit}${name === "calories" ? "" : ` ${parseNutrientName(name).label}`}`);
  const caveats = [
    dish.nutrition_per === "100g" && "per 100 g",
    dish.nutrition_quality !== "stated" && dish.nutrition_quality,
  ];
  return renderDishRow(dish, { onclick: () => openDishDialog(callApi, dish) }, [...dish.reasons, ...dish.notes],
    amounts.length ? [...amounts, ...caveats].filter(Boolean).join(" · ") : "Nutrition unknown");
}
