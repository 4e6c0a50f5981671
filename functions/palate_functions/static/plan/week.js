// A plan's days, each with its meals and totals.

import { formatDayAndMonth, formatWeekday, getToday } from "../common/dates.js";
import { openDishDialog } from "../common/dish-details.js";
import { createList, el, ignoreDoubleClick } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { capitalize, formatCount, formatNumber } from "../common/format.js";
import { renderDayTotals } from "./totals.js";

/** Find the note that explains an empty day. The API's date format must match the one used here. */
const findDayNote = (day, notes) => notes.find((note) =>
  note.includes(`${formatWeekday(day)}, ${formatDayAndMonth(day)}`));

/** Return the notes shown above the week. A note about an empty day is shown with that day instead. */
export function getGeneralNotes({ days, notes }) {
  const emptyDayNotes = days.filter(({ meals }) => !meals.length).map(({ day }) => findDayNote(day, notes));
  return [
    days.at(-1).day < getToday() && "This plan has ended.",
    emptyDayNotes.length > 0 &&
      `Nothing is planned for ${formatCount(emptyDayNotes.length, "day", "days")}. A new plan with other choices may help.`,
    ...notes.filter((note) => !emptyDayNotes.includes(note)),
  ].filter(Boolean);
}

/** Render the plan's days. `swapMeal(day, index)` replaces one meal. */
export function renderWeek(callApi, { days, bounds, notes }, swapMeal) {
  // Run one swap at a time, or an earlier response could overwrite a later one.
  const { alert, runAction } = createActionRunner();

  function renderMealCard(day, { meal, dish }, index) {
    async function handleSwap() {
      card.closest(".day").append(alert);
      card.setAttribute("aria-busy", true);
      await swapMeal(day, index).finally(() => card.removeAttribute("aria-busy"));
    }
    const { calories } = dish.nutrition;
    const hasStatedCalories = calories != null && dish.nutrition_per === "serving" &&
      dish.nutrition_quality === "stated";
    const card = el("li", { class: "meal" },
      el("img", { src: dish.image, alt: "" }),
      el("div", {},
        el("p", { class: "eyebrow" }, capitalize(meal),
          hasStatedCalories && el("span", {}, ` · ${formatNumber(calories)} kcal`)),
        el("button", {
          type: "button",
          class: "meal-title",
          "aria-haspopup": "dialog",
          onclick: () => openDishDialog(callApi, dish),
        }, dish.title),
        createList("meal-notes", dish.notes.filter((note) => !commonNotes.includes(note))),
        el("button",
          {
            type: "button",
            class: "button quiet swap",
            "aria-label": `Swap ${dish.title}`,
            onclick: ignoreDoubleClick(() => runAction(handleSwap)),
          },
          "Swap")));
    return card;
  }

  const dishes = days.flatMap(({ meals }) => meals.map(({ dish }) => dish));
  const commonNotes = dishes[0]?.notes.filter((note) => dishes.every((dish) => dish.notes.includes(note))) ?? [];
  return el("div", { class: "week stack" },
    days.map(({ day, meals, totals }) =>
      el("section", { class: "day panel", "data-day": day },
        el("h3", {}, formatWeekday(day), " ", el("small", {}, formatDayAndMonth(day)),
          day === getToday() && [" ", el("span", { class: "tag" }, "Today")]),
        meals.length
          ? [
            el("ol", { class: "meals" }, meals.map((meal, index) => renderMealCard(day, meal, index))),
            renderDayTotals(totals, bounds),
          ]
          : el("p", { class: "hint" }, findDayNote(day, notes)?.replace(/^.+ is empty\. /, "") ??
            "Nothing is planned for this day."))),
    el("p", { class: "fine" }, ["Totals are for one serving of each meal.", ...commonNotes].join(" ")));
}
