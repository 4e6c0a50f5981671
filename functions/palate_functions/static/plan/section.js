// The meal plan section, shared by the diner and dietitian pages.

import { formatDateRange } from "../common/dates.js";
import { announce, createButton, createChoice, createList, el, setChildren } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { loadStyles } from "../common/loading.js";
import { onTabResume } from "../common/navigation.js";
import { renderPlanForm } from "./form.js";
import { renderShoppingList } from "./shopping.js";
import { renderBoundList } from "./totals.js";
import { getGeneralNotes, renderWeek } from "./week.js";

const STYLES = [
  "plan.css",
  "print.css",
  "../common/survey-fields.css",
  "../common/forms.css",
  "../common/dish-details.css",
];
const VIEW_LABELS = { week: "Meals", shopping: "Shopping list" };

/** Load and render the current plan, or the request form if there is none. */
export async function renderPlanSection(callApi, signal) {
  const fetchPlan = () => callApi("GET", "/plan");
  const element = el("div", { class: "plan", "data-view": "week" });
  const { alert, runAction } = createActionRunner();

  let [plan, surveyOptions, profile] = await Promise.all([
    fetchPlan(),
    callApi("GET", "/survey"),
    callApi("GET", "/profile"),
    ...STYLES.map((name) => loadStyles(new URL(name, import.meta.url))),
  ]);

  async function createPlan(parameters) {
    showPlan(await callApi("POST", "/plan", parameters));
    focusHeading();
  }

  async function swapMeal(day, index) {
    const { id } = plan.days.find((item) => item.day === day).meals[index].dish;
    // A 409 means that someone else changed the plan, so show their version.
    showPlan(await callApi("POST", "/plan/swaps", { day, dish: id })
      .catch((error) => (error.status === 409 ? fetchPlan() : Promise.reject(error))));
    const meal = element.querySelectorAll(`[data-day="${day}"] .meal`)[index];
    meal?.querySelector(".swap").focus({ preventScroll: true });
    announce(meal ? `Now ${meal.querySelector(".meal-title").textContent}.` : "The plan has changed.");
  }

  function showPlan(newPlan) {
    plan = newPlan;
    if (!plan) return showForm();
    return setChildren(element,
      el("header", {},
        el("h2", { tabindex: -1 }, formatDateRange(plan.days[0].day, plan.days.at(-1).day)),
        el("div", { class: "actions" },
          createButton("Print", "plain small", () => print()),
          createButton("New plan", "plain small", () => {
            showForm();
            focusHeading();
          }))),
      renderBoundList(plan.bounds),
      createList("notes", getGeneralNotes(plan)),
      alert,
      el("div", {
        class: "chips views",
        role: "radiogroup",
        "aria-label": "Show",
        onchange: ({ target }) => (element.dataset.view = target.value),
      },
        Object.entries(VIEW_LABELS).map(([value, label]) =>
          createChoice("chip", { type: "radio", name: "view", value, checked: value === element.dataset.view },
            label))),
      renderWeek(callApi, plan, swapMeal),
      renderShoppingList(plan),
      el("p", { class: "fine" }, plan.checked));
  }

  function showForm() {
    const cancelForm = () => {
      showPlan(plan);
      focusHeading();
    };
    element.dataset.view = "week";
    return setChildren(element, renderPlanForm(surveyOptions.nutrients, profile, plan, createPlan, plan && cancelForm));
  }

  function focusHeading() {
    element.querySelector("h2").focus();
  }

  // A plan can stay open for days, during which someone may set a limit or swap a meal.
  onTabResume(() => {
    if (!alert.isConnected) return;
    runAction(async () => {
      const previousPlan = plan;
      // When offline, as in a shop, keep the current list rather than show an error.
      const newPlan = await fetchPlan().catch((error) => (error.status === 0 ? previousPlan : Promise.reject(error)));
      if (plan === previousPlan && alert.isConnected && JSON.stringify(newPlan) !== JSON.stringify(plan)) {
        showPlan(newPlan);
      }
    });
  }, signal);

  return showPlan(plan);
}
