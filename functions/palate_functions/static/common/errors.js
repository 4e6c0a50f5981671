// Error messages and empty states.

import { ApiError } from "./api.js";
import { createButton, el, setChildren } from "./dom.js";

// A retry would get the same response.
const NON_RETRYABLE_STATUSES = [403, 404, 409, 413, 422];

/** Render a full-screen notice. */
export const renderNotice = (title, text, ...children) =>
  el("section", { class: "notice" },
    el("div", { class: "plate" }), el("h1", {}, title), el("p", {}, text), children);

/** Render a notice within a screen. */
export const renderInlineNotice = (title, texts, ...children) =>
  el("div", { class: "notice panel" },
    el("div", { class: "plate" }), el("h2", {}, title), texts.map((text) => el("p", {}, text)), children);

/** Return the user-facing message for `error`. */
export function getErrorMessage(error) {
  if (error instanceof ApiError) return error.message;
  if (error.name === "SecurityError") {
    return "Palate needs to remember you on this device. Allow cookies and site data for it.";
  }
  console.error(error);
  return "The page met an error that it did not expect.";
}

/** Render an inline error, keeping form input. A fatal error, such as a lost session, redirects instead. */
export function renderError(error, retry, consequence) {
  if (error.redirect) {
    error.redirect();
    return undefined;
  }
  return el("div", { class: "failure" },
    el("p", {}, consequence && el("strong", {}, `${consequence} `), getErrorMessage(error)),
    !NON_RETRYABLE_STATUSES.includes(error.status) && createButton("Try again", "plain small", retry));
}

/** Create `runAction`, which runs one action at a time, and the `alert` that shows its errors. */
export function createActionRunner() {
  const alert = el("div", { class: "alert", role: "alert" });
  let isRunning = false;
  async function runAction(action) {
    if (isRunning) return;
    isRunning = true;
    setChildren(alert);
    try {
      await action();
    } catch (error) {
      if (!alert.isConnected) return;
      setChildren(alert, renderError(error, () => runAction(action)));
      alert.scrollIntoView({ block: "nearest" });
      alert.querySelector("button")?.focus();
    } finally {
      isRunning = false;
    }
  }
  return { alert, runAction };
}
