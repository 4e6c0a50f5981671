// The two quiz question types. Each returns `{ question, content, getPickedIds }`.

import { el, setChildren } from "../common/dom.js";
import { createShortcutButton } from "./question-controls.js";

const renderTile = ({ title, picture }, attributes, keys, hint) =>
  createShortcutButton({ class: "tile", ...attributes }, keys, hint, picture, el("span", {}, title));

/** Create a multiple-choice question. `previousPicks` restores the picks of an undone answer. */
export function createGridQuestion(dishes, onSubmit, alert, previousPicks = []) {
  const likedIds = new Set(previousPicks.filter((id) => dishes.some((dish) => dish.id === id)));
  const status = el("p", { role: "status" });
  const updateCount = () =>
    setChildren(status, likedIds.size ? [el("strong", {}, `${likedIds.size}`), " picked"] : "None picked yet");

  const createToggleHandler = (id) => (event) => {
    // The second click of a double click would undo the first.
    if (event.detail === 2) return;
    if (!likedIds.delete(id)) likedIds.add(id);
    event.currentTarget.setAttribute("aria-pressed", likedIds.has(id));
    updateCount();
  };
  const tiles = dishes.map((dish, index) => {
    const key = `${(index + 1) % 10}`;
    return renderTile(dish, { "aria-pressed": `${likedIds.has(dish.id)}`, onclick: createToggleHandler(dish.id) }, key,
      key);
  });

  return {
    question: "Tap all that look good",
    getPickedIds: () => [...likedIds],
    content: [
      el("div", { class: "tiles" }, tiles),
      el("div", { class: "dock" },
        alert, updateCount(), createShortcutButton({ class: "button primary", onclick: onSubmit }, "Enter", null,
          "Continue")),
    ],
  };
}

/** Create a question that submits as soon as one of two dishes, or neither, is chosen. */
export function createPairQuestion(dishes, onSubmit, alert) {
  let likedIds = [];
  const createChoiceHandler = (ids) => (event) => {
    likedIds = ids;
    for (const option of [...tiles, neitherButton]) option.classList.toggle("chosen", option === event.currentTarget);
    onSubmit();
  };
  const tiles = dishes.map((dish, index) =>
    renderTile(dish, { onclick: createChoiceHandler([dish.id]) }, ["ArrowLeft 1", "ArrowRight 2"][index], "←→"[index]));
  const neitherButton = createShortcutButton({ class: "button plain neither", onclick: createChoiceHandler([]) }, "N",
    "N", "Neither");

  return {
    question: "Which looks better?",
    getPickedIds: () => likedIds,
    content: [el("div", { class: "tiles" }, tiles), alert, neitherButton],
  };
}
