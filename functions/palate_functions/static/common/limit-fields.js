// Inputs for medical limits: each nutrient's minimum and maximum per serving or per day.

import { el } from "./dom.js";
import { capitalize, parseNutrientName } from "./format.js";
import { PICK_STRICTER } from "./profile-patch.js";

const BOUND_LABELS = { min: "at least", max: "at most" };
const MAX_AMOUNT = 1_000_000;
let rowCount = 0;

/** Create the limit inputs. `periodLabel`, such as "a day", distinguishes two fields in one form. */
export function createLimitsField(nutrients, stored, periodLabel = "") {
  const availableNames = nutrients.map(({ name }) => name);
  const element = el("div", { class: "limits" });
  const rows = new Map();

  function getOrCreateRow(name) {
    if (!rows.has(name)) {
      rows.set(name, createLimitRow(name, stored[name] ?? {}, availableNames.includes(name), periodLabel));
      element.append(rows.get(name).element);
    }
    return rows.get(name);
  }
  [...availableNames, ...Object.keys(stored)].forEach(getOrCreateRow);

  return {
    element,
    value: () =>
      Object.fromEntries(
        [...rows]
          .map(([name, row]) => [name, row.parse().limit])
          .filter(([, limit]) => Object.keys(limit).length)),
    isValid: () => [...rows.values()].every((row) => !row.parse().errorMessage),
    /** Return whether every limit is valid, and focus the first invalid input. */
    reportValidity() {
      const [invalidInput] = [...rows.values()].map((row) => row.validate()).filter(Boolean);
      if (!invalidInput) return true;
      element.closest("details")?.setAttribute("open", "");
      invalidInput.focus();
      return false;
    },
    tighten: (name, limit) => getOrCreateRow(name).tighten(limit),
  };
}

function createLimitRow(name, stored, isAvailable, periodLabel) {
  const { label, unit } = parseNutrientName(name);
  const message = el("p", { class: "mistake", id: `mistake-${++rowCount}`, "aria-live": "polite" });
  const inputs = Object.fromEntries(
    Object.entries(BOUND_LABELS).map(([bound, boundLabel]) => [bound, el("input", {
      type: "text",
      inputmode: "decimal",
      autocomplete: "off",
      placeholder: bound,
      value: stored[bound],
      "aria-label": `${capitalize(label)}${periodLabel && ` ${periodLabel}`}, ${boundLabel} (${unit})`,
      "aria-describedby": message.id,
      onchange: validateRow,
      oninput: () => message.textContent && validateRow(),
    })]));

  function parseRow() {
    const limit = {};
    for (const [bound, input] of Object.entries(inputs)) {
      if (!input.value.trim()) continue;
      const isUnchanged = input.value === input.defaultValue;
      const { amount, errorMessage } = isUnchanged ? { amount: stored[bound] } : parseAmount(input.value, unit);
      if (errorMessage) return { limit, errorMessage, input };
      limit[bound] = amount;
    }
    if (limit.min > limit.max) return { limit, errorMessage: "The min is above the max.", input: inputs.min };
    return { limit };
  }

  /** Show the row's validation error and return the invalid input, if any. */
  function validateRow() {
    const { errorMessage = "", input } = parseRow();
    message.textContent = errorMessage;
    for (const boundInput of Object.values(inputs)) boundInput.setAttribute("aria-invalid", boundInput === input);
    return input;
  }

  function tightenLimit(newLimit) {
    const { limit } = parseRow();
    for (const [bound, amount] of Object.entries(newLimit)) {
      if (PICK_STRICTER[bound](amount, limit[bound] ?? amount) === amount) inputs[bound].value = amount;
    }
    validateRow();
  }

  const element = el("div", { class: "limit" },
    el("span", {}, `${capitalize(label)} `, el("small", {}, unit)),
    Object.values(inputs),
    !isAvailable && el("p", { class: "fine" }, "No dish here states this, so a limit hides them all."),
    message);
  return { element, parse: parseRow, validate: validateRow, tighten: tightenLimit };
}

function parseAmount(rawText, unit) {
  const text = rawText.replaceAll(/\s/g, "").toLowerCase().replace(new RegExp(`${unit}$`), "");
  // "1,500" and "1.500" are ambiguous: the separator marks thousands or decimals, depending on locale.
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(text)) {
    return { errorMessage: `${text} can be read two ways. Write ${text.replace(/[.,]/, "")}, or use fewer decimals.` };
  }
  if (!/^\d*[.,]?\d+$/.test(text)) return { errorMessage: `Write a number of ${unit}, such as 600 or 2.5.` };
  const amount = Number(text.replace(",", "."));
  return amount > MAX_AMOUNT ? { errorMessage: `Write a number up to ${MAX_AMOUNT}.` } : { amount };
}
