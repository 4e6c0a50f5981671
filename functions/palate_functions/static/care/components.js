// Components shared by the care panels: restriction tags, restriction fields and list rows.

import { el } from "../common/dom.js";
import { capitalize, formatAllergen } from "../common/format.js";
import { createLimitsField } from "../common/limit-fields.js";
import { loadStyles } from "../common/loading.js";
import { renderTags } from "../common/panels.js";
import { formatRestrictions } from "../common/restrictions.js";
import {
  createCheckboxField,
  createPhrasesField,
  createPolicyField,
  preventEnterSubmit,
} from "../common/survey-fields.js";

export const EMPTY_RESTRICTIONS = {
  diets: [], diet_policy: "standard", allergens: [], avoid: [], limits: {}, daily_limits: {}, required_tags: [],
};

/** Load the stylesheets of the care panels. */
export const loadCareStyles = () =>
  Promise.all(["care.css", "../common/survey-fields.css", "../common/forms.css"].map((name) =>
    loadStyles(new URL(name, import.meta.url))));

/** Render a restriction set as tags. */
export const renderRestrictionTags = (restrictions) => renderTags(formatRestrictions(restrictions));

/** Create the fields of a restriction set. They show every `stored` value, even one not in `surveyOptions`. */
export function createRestrictionFields(surveyOptions, stored) {
  const fields = {
    allergens: createCheckboxField(surveyOptions.allergens, stored.allergens, formatAllergen),
    diets: createCheckboxField(surveyOptions.diets, stored.diets, capitalize),
    diet_policy: createPolicyField(stored.diet_policy),
    avoid: createPhrasesField("Food to avoid", "grapefruit", stored.avoid),
    required_tags: createPhrasesField("Required tag", "soft", stored.required_tags),
    limits: createLimitsField(surveyOptions.nutrients, stored.limits),
    daily_limits: createLimitsField(surveyOptions.nutrients, stored.daily_limits, "a day"),
  };
  const renderFieldset = (title, hint, ...content) =>
    el("fieldset", {}, el("legend", {}, title), hint && el("p", { class: "fine" }, hint), content);
  const renderLimitsSection = (name, title, hint) =>
    el("details", { open: Object.keys(stored[name]).length > 0 },
      el("summary", {}, title),
      el("div", {}, el("p", { class: "fine" }, hint), fields[name].element));

  return {
    element: el("div", { class: "rules stack", onkeydown: preventEnterSubmit },
      renderLimitsSection("limits", "Limits for a serving", "A dish whose amount is unknown or estimated is hidden."),
      renderLimitsSection("daily_limits", "Limits for a day",
        "Every day of a meal plan keeps them. A max also hides each dish that is over it, or whose amount is unknown."),
      renderFieldset("Allergens", null, fields.allergens.element),
      renderFieldset("Diets", null, fields.diets.element, fields.diet_policy.element),
      renderFieldset("Foods to avoid", null, fields.avoid.element),
      renderFieldset("Required tags", "Only dishes that carry every tag, such as a texture level.",
        fields.required_tags.element)),
    value: () => Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value()])),
    isValid: () => fields.limits.isValid() && fields.daily_limits.isValid(),
    reportValidity: () => fields.limits.reportValidity() && fields.daily_limits.reportValidity(),
  };
}

/** Render a list row. Its button's accessible name includes `title`, because a list has many such buttons. */
export const renderEntryRow = (title, detail, actionLabel, onclick) =>
  el("div", { class: "entry-line" },
    el("p", {}, el("strong", {}, title), el("span", { class: "fine" }, detail)),
    actionLabel && el("button", {
      type: "button",
      class: "button plain small",
      "aria-label": `${actionLabel}: ${title}`,
      onclick,
    }, actionLabel));
