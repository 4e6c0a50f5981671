// Entry point of the operator console: routes, tabs and error handling.

import { setChildren } from "../common/dom.js";
import { createNavLink, reloadRoute, showScreen } from "../common/navigation.js";
import { renderErrorScreen, startRouter } from "../common/router.js";
import { renderCatalogScreen } from "./catalog.js";
import { renderDietitiansScreen } from "./dietitians.js";
import { renderKeysScreen } from "./keys.js";
import { renderModelScreen } from "./model.js";
import { getSession, signOut } from "./session.js";
import { renderSignInScreen } from "./signin.js";
import { renderStudyScreen } from "./study.js";
import { renderUsageScreen } from "./usage.js";
import { renderVenueScreen } from "./venue-detail.js";
import { renderVenueListScreen } from "./venue-list.js";

const SCREENS = new Map([
  ["catalog", ["Catalog", renderCatalogScreen]],
  ["venues", ["Venues", (venue) => (venue ? renderVenueScreen(venue) : renderVenueListScreen())]],
  ["model", ["Model", renderModelScreen]],
  ["usage", ["Usage", renderUsageScreen]],
  ["study", ["Study", renderStudyScreen]],
  ["dietitians", ["Dietitians", renderDietitiansScreen]],
  ["keys", ["Keys", renderKeysScreen]],
]);
const [main, tabs, signOutButton] = ["main", "nav", "#sign-out"].map((selector) => document.querySelector(selector));

async function loadRoute() {
  const { key, venue, ended: wasRevoked } = getSession();
  const [requestedName, resourceId] = location.hash.slice(1).split("/");
  const screenName = SCREENS.has(requestedName) ? requestedName : "catalog";
  signOutButton.hidden = !key;
  tabs.hidden = !key || Boolean(venue);
  setChildren(tabs, [...SCREENS].map(([tabName, [label]]) => createNavLink(tabName, tabName === screenName, label)));
  if (!key) return renderSignInScreen(wasRevoked);
  return venue ? renderVenueScreen(venue) : SCREENS.get(screenName)[1](resourceId);
}

function handleRouteError(error, signal) {
  if (!error.redirect) return renderErrorScreen(error, signal, { 404: "That isn’t here" });
  if (!signal.aborted) error.redirect();
  return undefined;
}

signOutButton.addEventListener("click", () => signOut());
tabs.addEventListener("click", ({ target }) => {
  if (target.hash === location.hash) reloadRoute();
});
// A till's screen stays open overnight, while the server resets the sold-out flags.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && main.querySelector(".perishable")) reloadRoute();
});
startRouter(
  (signal) => loadRoute().catch((error) => handleRouteError(error, signal)),
  (screen) => showScreen(screen, (heading) => `${heading} · Palate console`));
