// Setting a client's limits, manually or from a medical record.

import { EMPTY_RESTRICTIONS, createRestrictionFields } from "../care/components.js";
import { createImposedPanel } from "../care/imposed.js";
import { renderRecordPanel } from "../care/record.js";
import { openConfirmDialog } from "../common/confirm.js";
import { createSubmitHandler, el, setChildren } from "../common/dom.js";
import { createActionRunner, renderError } from "../common/errors.js";
import { createLabel } from "../common/forms.js";
import { guardUnsavedEdits } from "../common/navigation.js";
import { renderPanel } from "../common/panels.js";
import { buildPatch } from "../common/profile-patch.js";
import { loadFitSummary } from "./fit-summary.js";

const IMPOSED_PANEL_LABELS = {
  title: "Limits in force",
  hint: "They hold beside your client’s own answers, on every list and plan. The strictest wins.",
  emptyText: "Nobody has set any.",
  diner: "the client",
};

/** Return this dietitian's set as a PUT body, with every stored field, even one that the form lacks. */
function getOwnRestrictions({ imposed }) {
  const ownSet = imposed.find((set) => set.author === "dietitian" && set.removable) ??
    { ...EMPTY_RESTRICTIONS, note: "" };
  const { id, author, set_by, name, at, removable, ...restrictions } = ownSet;
  return restrictions;
}

/** Render the limits form beside the restrictions in force. */
export async function renderLimitsSection({ callApi, signal }) {
  const [profile, surveyOptions, initialSummary] = await Promise.all([
    callApi("GET", "/profile"),
    callApi("GET", "/survey"),
    loadFitSummary(callApi),
  ]);
  const inputs = el("div", { class: "stack" });
  const fitSummary = el("div", {}, initialSummary);
  const status = el("p", { class: "done", role: "status" });
  const { alert, runAction } = createActionRunner();
  const imposedPanel = createImposedPanel(callApi, profile, IMPOSED_PANEL_LABELS, (updatedProfile) => {
    // Removing a record's set must not undo what is typed in the form.
    if (JSON.stringify(getOwnRestrictions(updatedProfile)) !== JSON.stringify(original)) showFields(updatedProfile);
    setChildren(status);
    refreshFitSummary();
  });
  let original, fields, note;

  function showFields(newProfile) {
    original = getOwnRestrictions(newProfile);
    fields = createRestrictionFields(surveyOptions, original);
    note = el("textarea", { rows: 3, maxlength: 1000 }, original.note);
    setChildren(inputs, fields.element, createLabel("Note for your client", note));
  }

  const getFormValues = () => ({ ...fields.value(), note: note.value });
  const hasUnsavedEdits = () => !fields.isValid() ||
    Object.keys(buildPatch(original, getFormValues(), original)).length > 0;
  const refreshFitSummary = () => loadFitSummary(callApi).catch((error) =>
    renderError(error, refreshFitSummary)).then((summary) => setChildren(fitSummary, summary));

  // PUT replaces the whole set, so merge the edits into what another device may have saved.
  async function saveLimits() {
    if (!fields.reportValidity()) return;
    setChildren(status);
    // Input during the request would be lost when the fields are re-rendered.
    inputs.inert = true;
    try {
      const current = getOwnRestrictions(await callApi("GET", "/profile"));
      showFields(imposedPanel.showProfile(await callApi("PUT", "/restrictions",
        { ...current, ...buildPatch(original, getFormValues(), current) })));
    } finally {
      inputs.inert = false;
    }
    setChildren(status, "Saved. They apply from now on.");
    await refreshFitSummary();
  }

  const onsubmit = createSubmitHandler(() => runAction(saveLimits));

  showFields(profile);
  guardUnsavedEdits(hasUnsavedEdits, (leave) =>
    openConfirmDialog({
      question: "Leave without saving?",
      warning: "Your changes to these limits do not apply until you save them.",
      confirmLabel: "Yes, discard them",
      onConfirm: leave,
    }), signal);
  return el("div", { class: "halves prescribing" },
    el("form", { class: "stack", novalidate: true, onsubmit, oninput: () => setChildren(status) },
      renderPanel("Your limits",
        "Hard rules, never traded for taste. Your client sees them with your name, and cannot remove them while you have access.", inputs),
      el("div", { class: "dock" }, alert, status, el("button", { class: "button primary" }, "Save limits"))),
    el("div", { class: "stack" }, imposedPanel.element, renderPanel("What is left", null, fitSummary)));
}

/** Render the record import beside the restrictions in force. */
export async function renderRecordSection({ callApi }) {
  const [profile, surveyOptions] = await Promise.all([callApi("GET", "/profile"), callApi("GET", "/survey")]);
  const imposedPanel = createImposedPanel(callApi, profile, IMPOSED_PANEL_LABELS);
  return el("div", { class: "halves prescribing" }, renderRecordPanel(callApi, surveyOptions, imposedPanel.showProfile),
    imposedPanel.element);
}
