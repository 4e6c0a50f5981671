// Labelled fields, single-field forms and switches. Requires forms.css.

import { announce, createSubmitHandler, el } from "./dom.js";
import { createActionRunner } from "./errors.js";

/** Wrap `control` in a label. */
export const createLabel = (label, control) => el("label", { class: "labelled" }, label, control);

/** Create a required text field with a trimmed value. */
export function createTextField(label, attributes) {
  const input = el("input", { type: "text", required: true, pattern: ".*\\S.*", ...attributes });
  return { element: createLabel(label, input), value: () => input.value.trim() };
}

/** Create a text field for a person's name. */
export const createNameField = (label) => createTextField(label, { maxlength: 80, autocomplete: "name" });

/** Create a form that passes the value of `field` to `onSubmit`. With a null `field` it has only a button. */
export function createSingleFieldForm(field, submitLabel, variant, onSubmit) {
  const { alert, runAction } = createActionRunner();
  const onsubmit = createSubmitHandler(() => runAction(() => onSubmit(field?.value())));
  return el("form", { class: "asking", onsubmit }, field?.element,
    el("button", { class: `button ${variant}` }, submitLabel), alert);
}

/** Create a switch that toggles only after `onChange(shouldBeOn)` succeeds, and announces its result. */
export function createSwitch({ text, name, isOn }, runAction, onChange) {
  const element = el("button",
    {
      type: "button",
      class: "toggle",
      role: "switch",
      "aria-checked": String(isOn),
      "aria-label": name,
      onclick: handleClick,
    }, text);
  function handleClick() {
    const shouldBeOn = element.ariaChecked !== "true";
    runAction(async () => {
      announce(await onChange(shouldBeOn));
      element.ariaChecked = String(shouldBeOn);
    });
  }
  return element;
}
