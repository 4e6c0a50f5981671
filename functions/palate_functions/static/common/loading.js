// Lazy loading of modules and stylesheets.

import { createNetworkError, fetchHealth } from "./api.js";
import { el } from "./dom.js";

const stylePromises = new Map();

/** Load a stylesheet once. A failed load is retried on the next call. */
export function loadStyles(url) {
  const { href } = new URL(url, document.baseURI);
  if (!stylePromises.has(href)) {
    stylePromises.set(href, new Promise((onload, reject) => {
      function handleError({ target }) {
        target.remove();
        stylePromises.delete(href);
        reject(createNetworkError());
      }
      document.head.append(el("link", { rel: "stylesheet", href, onload, onerror: handleError }));
    }));
  }
  return stylePromises.get(href);
}

let hasFailed = false;

/** Import a module. A second failure reloads the page. */
export async function loadModule(url) {
  try {
    return await import(url);
  } catch (error) {
    // Only TypeError is a network failure; others come from a loaded module, perhaps a newer version.
    const loadError = error instanceof TypeError ? createNetworkError() : error;
    // Browsers cache a failed import, so a retry needs a reload. Wait for the server first, or the
    // browser's error page would replace ours.
    if (hasFailed) await fetchHealth().then(() => new Promise(() => location.reload()));
    hasFailed = true;
    throw loadError;
  }
}
