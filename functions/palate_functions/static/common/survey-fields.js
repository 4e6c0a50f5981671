// Survey fields: checkboxes, diet policy, phrases and goals.

import { announce, createButton, createChoice, createList, el, setChildren } from "./dom.js";
import { GOAL_LABELS, capitalize, humanize } from "./format.js";

const POLICIES = {
  standard: ["Standard", "Hide dishes that conflict, or that might."],
  allow_maybe: ["Allow dishes that depend on the brand", "Such as stock: I’ll check the label."],
  declared_only: ["Declared only", "Only dishes that their source labels with my diet."],
};
const PRIMARY_GOALS = ["calories", "protein", "fat"];

const getCheckedInputs = (element) => [...element.querySelectorAll("input:checked")];

/** Notify the form of an edit that fires no native input event. */
export const dispatchInputEvent = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/** Create a checkbox for each of `options` and `stored`, with `stored` checked. */
export function createCheckboxField(options, stored, formatLabel) {
  const element = el("div", { class: "chips" },
    [...new Set([...options, ...stored])].map((value) =>
      createChoice("chip", { type: "checkbox", value, checked: stored.includes(value) }, formatLabel(value))));
  return {
    element,
    value: () => getCheckedInputs(element).map((input) => input.value),
    add(values) {
      for (const input of element.querySelectorAll("input")) {
        input.checked ||= values.includes(input.value);
      }
    },
  };
}

/** Create the radio group for the diet policy. */
export function createPolicyField(stored) {
  const element = el("fieldset", { class: "policy" },
    el("legend", {}, "How strictly?"),
    Object.entries(POLICIES).map(([value, [title, hint]]) =>
      createChoice("option", { type: "radio", name: "policy", value, checked: value === stored },
        title, el("small", {}, hint))));
  return { element, value: () => getCheckedInputs(element)[0]?.value ?? stored };
}

/** Create a list input. Its value includes text that is typed but not yet added. */
export function createPhrasesField(label, example, stored) {
  let phrases = stored;
  const chips = el("div", { class: "chips" });
  const notesElement = el("div", { "aria-live": "polite" });
  const input = el("input", {
    type: "text",
    "aria-label": label,
    placeholder: `e.g. ${example}`,
    autocomplete: "off",
    autocapitalize: "none",
    onkeydown: (event) => event.key === "Enter" && !event.isComposing && addPhrases(),
  });
  const getTypedPhrases = () => input.value.split(/[,;]/).map((text) => text.trim()).filter(Boolean);
  const getValue = () => [...new Set([...phrases, ...getTypedPhrases()])];

  function addPhrases() {
    if (getTypedPhrases().length) announce(`Added ${getTypedPhrases().join(", ")}.`);
    phrases = getValue();
    input.value = "";
    renderChips();
    input.focus();
    dispatchInputEvent(input);
  }

  function removePhrase(phrase) {
    phrases = phrases.filter((other) => other !== phrase);
    renderChips();
    (chips.lastElementChild ?? input).focus();
    announce(`Removed ${phrase}.`);
    dispatchInputEvent(input);
  }

  const renderChips = () =>
    setChildren(chips, phrases.map((phrase) =>
      el("button",
        { type: "button", class: "phrase", "aria-label": `Remove ${phrase}`, onclick: () => removePhrase(phrase) },
        phrase)));

  /** Show the notes that start with a quoted phrase of this field, and return the others. */
  function consumeNotes(notes) {
    const matchingNotes = notes.filter((note) => phrases.some((phrase) => note.startsWith(`“${phrase}”`)));
    // Re-rendering would make screen readers repeat the notes on every edit.
    if (notesElement.textContent !== matchingNotes.join("")) {
      setChildren(notesElement, createList("notes", matchingNotes));
    }
    return notes.filter((note) => !matchingNotes.includes(note));
  }

  const inputRow = el("div", { class: "entry" }, input, createButton("Add", "plain", addPhrases));
  return {
    element: el("div", { class: "phrases" }, inputRow, renderChips(), notesElement),
    value: getValue,
    consumeNotes,
  };
}

/** Create a radio group for each nutrient goal. */
export function createGoalsField(nutrients, stored) {
  const options = nutrients.map(({ goal }) => goal).filter(Boolean);
  const names = [...new Set([...options, ...Object.keys(stored)])];
  const primaryNames = names.filter((name) => PRIMARY_GOALS.includes(name) || name in stored);
  const otherNames = names.filter((name) => !primaryNames.includes(name));

  const renderGoalRow = (name) =>
    el("div", { class: "goal", role: "radiogroup", "aria-labelledby": `goal-${name}` },
      el("span", { id: `goal-${name}` }, capitalize(humanize(name))),
      el("div", { class: "segments" },
        Object.entries({ "": "No goal", ...GOAL_LABELS }).map(([value, label]) =>
          createChoice("segment", { type: "radio", name, value, checked: value === (stored[name] ?? "") }, label))));

  const element = el("div", {},
    primaryNames.map(renderGoalRow),
    otherNames.length > 0 && el("details", {}, el("summary", {}, "More nutrients"), otherNames.map(renderGoalRow)),
    !names.length && el("p", {}, "These dishes come without nutrition, so there are no goals to set."));
  return {
    element,
    value: () =>
      Object.fromEntries(getCheckedInputs(element).filter(({ value }) => value).map(({ name, value }) =>
        [name, value])),
  };
}

/** Stop Enter in an input from submitting an incomplete form. */
export function preventEnterSubmit(event) {
  if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
}
