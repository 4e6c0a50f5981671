// Hash navigation. The URL holds a screen name and no personal data.

import { el, setChildren } from "./dom.js";

/** Go to `screen`. `state` identifies a venue, group or dish in `history.state`. */
export function navigate(screen, { replace = false, state = null } = {}) {
  history[replace ? "replaceState" : "pushState"](state, "", screen ? `#${screen}` : location.pathname);
  reloadRoute();
}

/** Replace the history entry, so that Back skips a completed form. */
export const redirectTo = (screen) => navigate(screen, { replace: true });

/** Create a link to `screen`. */
export const createNavLink = (screen, isCurrent, ...label) =>
  el("a", { href: `#${screen}`, "aria-current": isCurrent && "page" }, label);

/** Render the current route again. */
export const reloadRoute = () => dispatchEvent(new Event("hashchange"));

let editGuard = null;

/** Make Back call `confirmLeave(leave)` while there are unsaved edits, until `signal` aborts. */
export function guardUnsavedEdits(hasUnsavedEdits, confirmLeave, signal) {
  // A screen aborted while loading must not replace the visible screen's guard.
  if (signal.aborted) return;
  editGuard = { hasUnsavedEdits: () => !signal.aborted && hasUnsavedEdits(), confirmLeave };
  addEventListener("beforeunload", (event) => editGuard?.hasUnsavedEdits() && event.preventDefault(), { signal });
}

/** Undo a `hashchange` if edits are unsaved, and return whether it did. Never blocks `reloadRoute`. */
export function blockNavigation({ oldURL }) {
  if (!oldURL || !editGuard?.hasUnsavedEdits()) return false;
  history.pushState(null, "", oldURL);
  editGuard.confirmLeave(() => {
    editGuard = null;
    history.back();
  });
  return true;
}

/** Mount `screen` and focus its heading. */
export function showScreen(screen, formatTitle = (heading) => `${heading} · Palate`) {
  const main = setChildren(document.querySelector("main"), screen);
  setBusy(false);
  const heading = main.querySelector("h1");
  document.title = formatTitle(heading.textContent);
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** Keep the current screen visible but inert while the next one loads. */
export function setBusy(isBusy) {
  const main = document.querySelector("main");
  // A modal dialog would escape `inert`.
  if (isBusy) main.querySelector("dialog")?.close();
  main.inert = isBusy;
  main.setAttribute("aria-busy", isBusy);
}

/** Call `listener` when the tab regains visibility, focus or its connection. */
export function onTabResume(listener, signal) {
  const notifyIfVisible = () => {
    if (!document.hidden) listener();
  };
  document.addEventListener("visibilitychange", notifyIfVisible, { signal });
  for (const event of ["focus", "online"]) addEventListener(event, notifyIfVisible, { signal });
}
