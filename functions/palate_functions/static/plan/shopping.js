// A plan's shopping list, grouped by aisle. Checked items are stored on the device.

import { createButton, createChoice, createList, el, setChildren } from "../common/dom.js";
import { capitalize } from "../common/format.js";

const CHECKED_ITEMS_KEY = "palate.ticks";
const MAX_CHECKED_ITEMS = 1000;

const loadCheckedKeys = () => JSON.parse(localStorage.getItem(CHECKED_ITEMS_KEY)) ?? [];

function saveCheckedKeys(keys, isChecked) {
  const updatedKeys = [...loadCheckedKeys().filter((key) => !keys.includes(key)), ...(isChecked ? keys : [])];
  if (updatedKeys.length) localStorage.setItem(CHECKED_ITEMS_KEY,
    JSON.stringify(updatedKeys.slice(-MAX_CHECKED_ITEMS)));
  else localStorage.removeItem(CHECKED_ITEMS_KEY);
}

/**
 * Hash an item, so that no food names are stored. The hash covers its lines, so a swap that adds to an
 * item unchecks it.
 */
const hashItem = (start, { lines }) =>
  `${[...JSON.stringify([start, lines])].reduce((hash, character) => (Math.imul(hash, 31) + character.codePointAt(0)) | 0, 0)}`;

/** Render the plan's shopping list with checkboxes. */
export function renderShoppingList({ start, shopping }) {
  const checkedKeys = loadCheckedKeys();
  const aisles = [...new Set(shopping.map(({ aisle }) => aisle))];
  const progress = el("strong", { role: "status" });
  const clearButton = createButton("Untick all", "quiet", uncheckAll);
  const element = el("section", { class: "shopping panel stack" },
    el("h3", {}, "Shopping list"),
    el("p", { class: "hint" },
      shopping.length
        ? "For the recipes as they are written, however many servings each makes."
        : "No ingredients are listed."),
    shopping.length > 0 && el("div", { class: "basket" },
      progress,
      clearButton,
      createChoice("purchase", { type: "checkbox", class: "explain" }, "Show what each is for")),
    el("div", { class: "aisles", onchange: handleChange },
      aisles.map((aisle) =>
        el("div", {}, el("h4", {}, aisle),
          createList("", shopping.filter((item) => item.aisle === aisle).map(renderItem))))));
  const checkboxes = [...element.querySelectorAll(".aisles input")];

  function renderItem(item) {
    const { name, amounts, lines } = item;
    const value = hashItem(start, item);
    // Without a total amount, only the ingredient lines say how much to buy.
    const needsLines = !amounts.length && !(lines.length === 1 && lines[0].text === name);
    return createChoice(`purchase ${needsLines ? "unsummed" : ""}`,
      { type: "checkbox", value, checked: checkedKeys.includes(value) },
      el("span", {}, capitalize(name), amounts.length > 0 && [" ", el("b", {}, amounts.join(" + "))]),
      [...new Set(lines.map(({ text }) => text))].map((text) => {
        const dishes = lines.filter((line) => line.text === text).map(({ dish }) => dish);
        return el("small", {}, text, dishes.length > 1 && ` (${dishes.length} times)`,
          el("i", {}, ` · ${dishes.join(", ")}`));
      }));
  }

  function handleChange({ target }) {
    saveCheckedKeys([target.value], target.checked);
    updateProgress();
  }

  function uncheckAll() {
    for (const checkbox of checkboxes) checkbox.checked = false;
    saveCheckedKeys(checkboxes.map(({ value }) => value), false);
    checkboxes[0].focus();
    updateProgress();
  }

  function updateProgress() {
    const checkedCount = checkboxes.filter(({ checked }) => checked).length;
    setChildren(progress, `${checkedCount} of ${checkboxes.length} ticked`);
    clearButton.hidden = !checkedCount;
  }

  updateProgress();
  return element;
}
