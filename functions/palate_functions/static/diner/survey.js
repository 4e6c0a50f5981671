// The survey. Each field is `{ element, value() }` and shows every stored value, even one that the
// catalog does not offer.

import { createButton, createSubmitHandler, el, openDialog } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { capitalize, formatAllergen } from "../common/format.js";
import { createLimitsField } from "../common/limit-fields.js";
import { guardUnsavedEdits, navigate } from "../common/navigation.js";
import { renderPanelHeader, renderTags } from "../common/panels.js";
import { buildPatch } from "../common/profile-patch.js";
import { formatRestrictionSource, formatRestrictions } from "../common/restrictions.js";
import {
  createCheckboxField,
  createGoalsField,
  createPhrasesField,
  createPolicyField,
  preventEnterSubmit,
} from "../common/survey-fields.js";
import { renderPresetList } from "./presets.js";
import { callDinerApi } from "./session.js";
import { createSurveyPreview } from "./survey-preview.js";

/** Render the survey form with a live count of matching dishes. */
export async function renderSurveyScreen({ signal }) {
  const [surveyOptions, profile] = await Promise.all([callDinerApi("GET", "/survey"), callDinerApi("GET", "/profile")]);
  const fields = {
    diets: createCheckboxField(surveyOptions.diets, profile.diets, capitalize),
    diet_policy: createPolicyField(profile.diet_policy),
    allergens: createCheckboxField(surveyOptions.allergens, profile.allergens, formatAllergen),
    avoid: createPhrasesField("Food to avoid", "mushrooms", profile.avoid),
    goals: createGoalsField(surveyOptions.nutrients, profile.goals),
    limits: createLimitsField(surveyOptions.nutrients, profile.limits),
    daily_limits: createLimitsField(surveyOptions.nutrients, profile.daily_limits, "a day"),
    required_tags: createPhrasesField("Required tag", "soft", profile.required_tags),
  };
  const getFormValues = () =>
    Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.value()]));

  const limitFields = [fields.limits, fields.daily_limits];
  const getEdits = () => (limitFields.every((field) => field.isValid())
    ? buildPatch(profile, getFormValues(), profile)
    : null);
  const hasUnsavedEdits = () => getEdits() === null || Object.keys(getEdits()).length > 0;
  const preview = createSurveyPreview(getEdits, fields.avoid.consumeNotes, signal);
  const { alert, runAction } = createActionRunner();

  async function saveProfile(onSaved = () => navigate("quiz")) {
    if (!limitFields.every((field) => field.reportValidity())) return;
    const patch = buildPatch(profile, getFormValues(), await callDinerApi("GET", "/profile"));
    await callDinerApi("PATCH", "/profile", patch);
    if (!signal.aborted) onSaved();
  }

  // The live count makes an edit look saved, so Back must not silently drop an allergy.
  guardUnsavedEdits(hasUnsavedEdits, (leave) => openSaveDialog(() => runAction(() => saveProfile(leave)), leave),
    signal);

  const onsubmit = createSubmitHandler(() => runAction(saveProfile));

  return el("form", {
    class: "survey",
    novalidate: true,
    onsubmit,
    onkeydown: preventEnterSubmit,
    oninput: preview.update,
  },
    el("header", {},
      el("h1", {}, "What’s right for you?"),
      el("p", { class: "lead" }, "Skip anything that doesn’t apply. You can change it later.")),
    el("div", { class: "questions" },
      renderImposedRestrictions(profile.imposed),
      renderQuestion("Diet", "Choose any that you follow.", fields.diets.element, fields.diet_policy.element),
      renderQuestion("Allergies", "We hide dishes that contain it, may contain it, or leave us unsure.",
        fields.allergens.element, el("p", { class: "fine" }, surveyOptions.checked)),
      renderQuestion("Foods to avoid", "Anything else that you’d rather not see.", fields.avoid.element),
      renderQuestion("Goals", "Compared with the other dishes here.", fields.goals.element),
      renderMedicalLimits(surveyOptions.presets, fields, profile)),
    el("div", { class: "outcome" },
      preview.breakdown,
      el("div", { class: "dock" },
        alert, preview.count, el("button", { class: "button primary" }, "Continue"))));
}

function openSaveDialog(onSave, onDiscard) {
  const createDialogButton = (label, variant, action) =>
    createButton(label, variant, () => {
      dialog.close();
      action();
    });
  const dialog = openDialog("confirm",
    el("h2", {}, "Save your changes?"),
    el("p", {}, "Until you do, they don’t apply to your dishes."),
    el("div", { class: "actions" }, createDialogButton("Save", "primary", onSave),
      createDialogButton("Discard", "plain", onDiscard)));
}

const renderQuestion = (title, hint, ...content) =>
  el("fieldset", { class: "panel" },
    el("legend", {}, el("h2", {}, title)), el("p", { class: "hint" }, hint), content);

const renderImposedRestrictions = (restrictionSets) =>
  restrictionSets.length > 0 && el("section", { class: "panel stack imposed-rules" },
    renderPanelHeader("Set for you", "These hold whatever you answer below."),
    restrictionSets.map((restrictions) =>
      el("div", { class: "heading" },
        el("strong", {}, formatRestrictionSource(restrictions)),
        renderTags(formatRestrictions(restrictions), "imposed"),
        restrictions.note && el("p", { class: "hint" }, restrictions.note))),
    el("p", {}, el("a", { href: "#care" }, "See them under My care")));

function renderMedicalLimits(presets, fields, profile) {
  const isOpen = Object.keys({ ...profile.limits, ...profile.daily_limits }).length + profile.required_tags.length > 0;
  return el("details", { class: "panel medical", open: isOpen },
    el("summary", {}, el("h2", {}, "Medical limits")),
    el("p", { class: "hint" }, "Hard rules. A dish whose value is unknown or estimated is hidden."),
    el("h3", {}, "Presets"),
    renderPresetList(presets, fields),
    el("h3", {}, "Limits per serving"),
    fields.limits.element,
    el("h3", {}, "Limits per day"),
    el("p", { class: "hint" },
      "Every day of a meal plan keeps to these. A dish that is over a max by itself is hidden."),
    fields.daily_limits.element,
    el("h3", {}, "Required tags"),
    el("p", { class: "hint" }, "Show only dishes that carry every tag, such as a texture level."),
    fields.required_tags.element);
}
