// Entry point of the diner page. A screen is an async function from `{ signal, capabilities }` to an
// element, or to the name of a screen to redirect to. `signal` aborts on navigation.

import { fetchHealth } from "../common/api.js";
import { loadModule } from "../common/loading.js";
import { navigate, reloadRoute, showScreen } from "../common/navigation.js";
import { renderErrorScreen, startRouter } from "../common/router.js";
import { updateNav } from "./nav.js";
import { clearPendingRoute, getPendingRoute, setPendingRoute } from "./pending-route.js";
import { findResumeScreen } from "./quiz-api.js";
import { SCREENS, loadScreen } from "./screens.js";
import {
  SessionLostError,
  deviceHasDiner,
  findDisplacedDiner,
  onSessionLost,
  redeemLink,
  storeLinkCode,
  verifySession,
} from "./session.js";
import { renderSessionLostScreen } from "./sign-up.js";

const LINK_HANDLERS = {
  link: storeLinkCode,
  venue: (venue) => setPendingRoute("venue", { seen: { venue } }),
  join: (code) => setPendingRoute("table", { code }),
};

let capabilities, routedHash;

async function loadRoute(signal) {
  const [, kind, value] = location.hash.match(/^#(link|venue|join)=(.*)/) ?? [];
  if (kind) {
    history.replaceState(null, "", "/");
    LINK_HANDLERS[kind](value);
  }
  const displacedDiner = await findDisplacedDiner();
  if (displacedDiner) {
    const { renderSwitchDinerScreen } = await loadModule(new URL("switch-diner.js", import.meta.url));
    return { screen: await renderSwitchDinerScreen(displacedDiner) };
  }
  if (signal.aborted) return {};
  if (await redeemLink()) return { screen: (await findResumeScreen()) ?? "quiz" };
  const requestedName = location.hash.slice(1);
  const name = verifySession() && Object.hasOwn(SCREENS, requestedName) ? requestedName : "welcome";
  if (name === "dishes" && getPendingRoute()) return { screen: getPendingRoute().screen };
  const resumeScreen = name === "welcome" && verifySession() && (await findResumeScreen());
  if (resumeScreen) return { screen: getPendingRoute()?.screen ?? resumeScreen };
  const hasDishes = capabilities?.catalog || capabilities?.menus;
  const [renderScreen, health] = await Promise.all([loadScreen(name), hasDishes ? capabilities : fetchHealth()]);
  capabilities = health;
  return { name, screen: await renderScreen({ signal, capabilities }) };
}

function loadRouteOrError(signal) {
  routedHash = location.hash;
  return loadRoute(signal).catch((error) => {
    if (error instanceof SessionLostError) return { screen: renderSessionLostScreen(error.reason) };
    return {
      // Keep the navigation available if a diner is signed in.
      name: capabilities && deviceHasDiner() && routedHash.slice(1),
      screen: renderErrorScreen(error, signal, { 503: "The kitchen isn’t open yet" }),
    };
  });
}

function showRoute({ name, screen }, signal) {
  if (typeof screen === "string") {
    const pendingRoute = getPendingRoute()?.screen === screen ? getPendingRoute() : null;
    if (pendingRoute) clearPendingRoute();
    return navigate(screen, { replace: true, state: pendingRoute?.state });
  }
  // The diner returned from the survey without the redirect.
  if (screen.matches(".outing")) clearPendingRoute();
  showScreen(screen);
  updateNav(SCREENS[name], capabilities, signal);
}

// Going back between venues changes the state but not the URL.
addEventListener("popstate", ({ state }) => {
  if (state && location.hash === routedHash) reloadRoute();
});
onSessionLost(reloadRoute);
startRouter(loadRouteOrError, showRoute);
