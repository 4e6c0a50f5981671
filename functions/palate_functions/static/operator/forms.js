// The console's forms and dialogs.

import { createCopyField } from "../common/clipboard.js";
import { createButton, createSubmitHandler, el, ignoreDoubleClick, openDialog } from "../common/dom.js";
import { createActionRunner } from "../common/errors.js";
import { createLabel, createTextField } from "../common/forms.js";

/** Render a required text field with an optional hint. */
export const renderTextField = (label, attributes, hint) =>
  el("div", { class: "field" }, createTextField(label, { autocomplete: "off", ...attributes }).element,
    hint && el("p", { class: "fine" }, hint));

/** Render a required select with no default. `options` are `[value, text]`. */
export const renderSelect = (label, name, options) =>
  createLabel(label, el("select", { name, required: true, "aria-label": label },
    el("option", { value: "" }, "Choose…"), options.map(([value, text]) => el("option", { value }, text))));

/** Render a form that passes its values by name to `onSubmit`. Buttons in `children` go beside Submit. */
export function renderForm(submitLabel, onSubmit, ...children) {
  const { alert, runAction } = createActionRunner();
  const isButton = (child) => child.matches("button");
  const onsubmit = createSubmitHandler(() => runAction(() => onSubmit(Object.fromEntries(new FormData(element)))));
  // The second click of the double click that opened the dialog must not submit it.
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const element = el("form", { class: "stack", onsubmit },
    children.filter((child) => !isButton(child)),
    alert,
    el("div", { class: "actions" }, children.filter(isButton),
      el("button", { class: "button primary", onclick }, submitLabel)));
  return element;
}

/** Open a form in a dialog that closes once `onSubmit` succeeds. */
export function openFormDialog(title, submitLabel, onSubmit, ...children) {
  const dialog = openDialog("confirm",
    el("h2", {}, title),
    renderForm(submitLabel, async (values) => {
      await onSubmit(values);
      dialog.close();
    }, ...children, createButton("Cancel", "plain", () => dialog.close())));
}

/** Show a one-time secret. Escape is disabled, because closing by accident would lose the secret. */
export function openSecretDialog(title, text, secret, onClose) {
  const dialog = openDialog("confirm",
    el("h2", { tabindex: -1, autofocus: true }, title),
    el("p", {}, text),
    createCopyField(title, secret),
    createButton("Done", "primary", ignoreDoubleClick(() => dialog.close())));
  dialog.addEventListener("cancel", (event) => event.preventDefault());
  dialog.addEventListener("close", onClose);
}
