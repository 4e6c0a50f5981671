// Shared by the quiz and the study: image preloading, double-tap protection and keyboard shortcuts.

import { el } from "../common/dom.js";

const DOUBLE_TAP_MS = 350;
// Keeps the chosen answer visible before the next question.
const MIN_FEEDBACK_MS = 110;
const IMAGE_TIMEOUT_MS = 1200;

let lastTapTime = -Infinity;
// A click from the keyboard has no `detail`.
addEventListener("click", ({ detail }) => {
  if (detail > 0) lastTapTime = performance.now();
}, { capture: true });

/** Return the milliseconds since the last pointer click. */
const getMsSinceTap = () => performance.now() - lastTapTime;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Wait until a click can no longer be part of a double tap. */
export const waitForDoubleTapWindow = () => sleep(DOUBLE_TAP_MS - getMsSinceTap());

/** Add a decoded `picture` element to each dish, waiting at most `IMAGE_TIMEOUT_MS`. */
export async function preloadImages(dishes) {
  const dishesWithImages = dishes.map((dish) =>
    ({ ...dish, picture: el("img", { src: dish.image, alt: "", draggable: "false", decoding: "sync" }) }));
  const decoded = Promise.allSettled(dishesWithImages.map(({ picture }) => picture.decode()));
  await Promise.all([Promise.race([decoded, sleep(IMAGE_TIMEOUT_MS)]), sleep(MIN_FEEDBACK_MS - getMsSinceTap())]);
  return dishesWithImages;
}

/** Create a fieldset that is visible at once but disabled during the double-tap window. */
export function createAnswerFieldset(...children) {
  const controls = el("fieldset", { "aria-labelledby": "question", disabled: getMsSinceTap() < DOUBLE_TAP_MS },
    children);
  if (controls.disabled) waitForDoubleTapWindow().then(() => (controls.disabled = false));
  return controls;
}

/** Disable `controls` until `promise` settles, and return its result. */
export function disableWhilePending(controls, promise) {
  controls.disabled = true;
  return promise.finally(() => (controls.disabled = false));
}

/** Make each key click the control that lists it in `aria-keyshortcuts`. */
export function bindShortcuts(signal) {
  addEventListener("keydown", (event) => {
    // Key repeat must not answer successive questions.
    if (event.repeat && event.key === "Enter") event.preventDefault();
    if (event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" && event.target.matches("a, button")) return;
    document.querySelector(`main:not([inert]) [aria-keyshortcuts~="${CSS.escape(event.key)}" i]`)?.click();
  }, { signal });
}

/** Create a button with shortcut `keys`. `hint` is shown on devices with a keyboard. */
export const createShortcutButton = (attributes, keys, hint, ...label) =>
  el("button", { type: "button", "aria-keyshortcuts": keys, ...attributes },
    label, hint && el("kbd", { "aria-hidden": "true" }, hint));

/** Render a labelled progress bar. */
export const renderProgress = (label, value, max) =>
  el("div", { class: "steps" },
    el("span", { id: "step" }, label), el("progress", { max, value, "aria-labelledby": "step" }));
