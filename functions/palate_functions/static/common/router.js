// The router shared by all pages, with error and offline handling.

import { createButton, setChildren } from "./dom.js";
import { getErrorMessage, renderNotice } from "./errors.js";
import { blockNavigation, reloadRoute, setBusy } from "./navigation.js";

const SECRET_HASH_PATTERN = /^#(link|grant|token)=/;

/** Call `loadRoute(signal)`, then `showRoute(loaded, signal)`, on each navigation. The next one aborts both. */
export function startRouter(loadRoute, showRoute) {
  let controller = new AbortController();
  async function handleRoute() {
    controller.abort();
    controller = new AbortController();
    const { signal } = controller;
    setBusy(true);
    const loaded = await loadRoute(signal);
    if (!signal.aborted) showRoute(loaded, signal);
  }
  // Blocking a link would leave its secret in the history.
  addEventListener("hashchange", (event) => {
    if (SECRET_HASH_PATTERN.test(location.hash) || !blockNavigation(event)) handleRoute();
  });
  // A page restored from the back/forward cache may show a stale profile or a former client.
  addEventListener("pageshow", (event) => event.persisted && handleRoute());
  for (const event of ["online", "offline"]) addEventListener(event, updateOfflineBanner);
  updateOfflineBanner();
  handleRoute();
}

const updateOfflineBanner = () =>
  setChildren(document.getElementById("offline"), !navigator.onLine && "You’re offline. Changes can’t be saved.");

/** Render the error of a screen that failed to load, and retry once online. */
export function renderErrorScreen(error, signal, titlesByStatus = {}) {
  addEventListener("online", reloadRoute, { signal });
  const title = { 0: "We can’t reach Palate", ...titlesByStatus }[error.status] ?? "Something went wrong";
  return renderNotice(title, getErrorMessage(error), createButton("Try again", "primary", reloadRoute));
}
