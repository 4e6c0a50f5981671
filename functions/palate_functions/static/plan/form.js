// The plan request form, and the explanation of an infeasible request.

import { getToday } from "../common/dates.js";
import { createButton, createList, createSubmitHandler, el, setChildren } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { capitalize, formatCount, formatLimit } from "../common/format.js";
import { createLabel } from "../common/forms.js";
import { createLimitsField } from "../common/limit-fields.js";
import { renderPanelHeader, renderTags } from "../common/panels.js";
import { createCheckboxField } from "../common/survey-fields.js";

const MAX_DAYS = 14;
const MEAL_SLOTS = ["breakfast", "morning snack", "lunch", "afternoon snack", "dinner"];
const getMealType = (slot) => slot.split(" ").at(-1);

/** Render the form, prefilled from `previousPlan`. The optional `onCancel` returns to that plan. */
export function renderPlanForm(nutrients, profile, previousPlan, onSubmit, onCancel) {
  const startInput = el("input", {
    type: "date",
    required: true,
    value: previousPlan?.start > getToday() ? previousPlan.start : getToday(),
  });
  const daysSelect = el("select", {},
    Array.from({ length: MAX_DAYS }, (_, index) => index + 1).map((value) =>
      el("option", { value, selected: value === (previousPlan?.days.length ?? 7) },
        formatCount(value, "day", "days"))));
  const slotsField = createCheckboxField(MEAL_SLOTS,
    getMealSlots(previousPlan?.meals ?? ["breakfast", "lunch", "dinner"]), capitalize);
  const dailyLimitsField = createLimitsField(nutrients, previousPlan?.daily ?? {});
  const mealsError = el("p", { class: "mistake", role: "alert" });
  const infeasibleNotice = el("div", { class: "obstacle", tabindex: -1, hidden: true });
  const { alert, runAction } = createActionRunner();
  const medicalLimits = [profile, ...profile.imposed].flatMap(({ daily_limits }) =>
    Object.entries(daily_limits).map(([name, limit]) => formatLimit(name, limit)));

  async function submitForm() {
    const meals = slotsField.value().map(getMealType);
    setChildren(mealsError, !meals.length && "Choose at least one meal.");
    if (!meals.length) return slotsField.element.querySelector("input").focus();
    if (!dailyLimitsField.reportValidity()) return;
    infeasibleNotice.hidden = true;
    form.setAttribute("aria-busy", true);
    try {
      await onSubmit({
        start: startInput.value,
        days: Number(daysSelect.value),
        meals,
        daily: dailyLimitsField.value(),
      });
    } catch (error) {
      if (error.status !== 422) throw error;
      setChildren(infeasibleNotice, renderInfeasibility(error.message),
        el("p", {}, "Widen a range, or ask for other meals or fewer days. Medical limits always hold.",
          previousPlan && " The current plan is unchanged."));
      infeasibleNotice.hidden = false;
      infeasibleNotice.focus();
    } finally {
      form.removeAttribute("aria-busy");
    }
  }

  const onsubmit = createSubmitHandler(() => runAction(submitForm));

  const form = el("form", { class: "brief stack", onsubmit },
    el("div", { class: "panel stack" },
      renderPanelHeader(previousPlan ? "A new plan" : "Plan the week",
        "Dishes chosen for taste that fit every restriction, with no repeats, and a shopping list."),
      el("div", { class: "when" }, createLabel("First day", startInput), createLabel("Length", daysSelect)),
      el("fieldset", {}, el("legend", {}, "Meals"), slotsField.element, mealsError),
      medicalLimits.length > 0 && el("div", {},
        el("p", { class: "label" }, "Medical limits for a day"),
        renderTags([...new Set(medicalLimits)]))),
    dailyLimitsField.element.children.length > 0 && el("div", { class: "panel ranges" },
      el("h2", {}, "Daily ranges"),
      el("p", { class: "hint" }, "All are optional. Without one for calories, the plan aims at a usual amount."),
      dailyLimitsField.element),
    el("div", { class: "stack" },
      infeasibleNotice,
      alert,
      el("div", { class: "actions" },
        el("button", { class: "button primary" }, previousPlan ? "Replace the plan" : "Make the plan"),
        onCancel && createButton("Keep the current plan", "plain", onCancel))));
  return form;
}

/** Map meal types to slots. A snack is the morning snack if only breakfast precedes it. */
function getMealSlots(meals) {
  return meals.map((meal, index) => {
    if (meal !== "snack") return meal;
    const isMorning = meals.slice(0, index).every((earlier) => earlier === "breakfast");
    return isMorning ? "morning snack" : "afternoon snack";
  });
}

/** Render the server's error `detail`, with each conflicting bound on its own line. */
function renderInfeasibility(detail) {
  const [summary, causes] = detail.split(/ In the way: (.*)\.$/s);
  return [
    el("h3", {}, summary.replace(/\.$/, "")),
    causes && el("p", {}, "In the way:"),
    causes && createList("causes", causes.split("; and ").map((cause) => {
      const [bound, nearest] = cause.split(", where ");
      return [el("strong", {}, capitalize(bound)), nearest && el("span", {}, `${capitalize(nearest)}.`)];
    })),
  ];
}
