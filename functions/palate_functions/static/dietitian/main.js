// Entry point of the dietitian page. The URL holds a screen name, or a client's random id and a section.

import { loadCareStyles } from "../care/components.js";
import { setChildren } from "../common/dom.js";
import { loadModule } from "../common/loading.js";
import { createNavLink, reloadRoute, showScreen } from "../common/navigation.js";
import { renderErrorScreen, startRouter } from "../common/router.js";
import { renderAccountScreen, renderSaveLinkScreen } from "./account.js";
import { renderClientListScreen, renderNoAccessScreen } from "./client-list.js";
import { renderInvitationScreen } from "./invitation.js";
import { fetchAccount, getToken, onTokenChanged, pendingSecrets } from "./session.js";
import { renderLinkConfirmationScreen, renderSignInScreen } from "./signin.js";

const SCREENS = { "#account": renderAccountScreen, "#keep": renderSaveLinkScreen };
const nav = document.querySelector(".masthead nav");

async function loadRoute(signal) {
  const [, kind, secret] = location.hash.match(/^#(grant|token)=(.*)/) ?? [];
  if (kind) {
    history.replaceState(null, "", location.pathname);
    pendingSecrets.set(kind, secret);
  }
  const token = getToken();
  const [account] = await Promise.all([
    token && fetchAccount(token).catch((error) => (error.status === 401 ? null : Promise.reject(error))),
    loadCareStyles(),
  ]);
  const hasPendingSecret = pendingSecrets.get("token") !== null || pendingSecrets.get("grant") !== null;
  const activeTab = location.hash === "#account" ? "account" : "clients";
  if (!signal.aborted) nav.hidden = !account || hasPendingSecret;
  setChildren(nav, createNavLink("clients", activeTab === "clients", "Clients"),
    createNavLink("account", activeTab === "account", "Account"));
  if (pendingSecrets.get("token") !== null) return renderLinkConfirmationScreen(pendingSecrets.get("token"), account);
  if (pendingSecrets.get("grant") !== null) return renderInvitationScreen(pendingSecrets.get("grant"), account);
  if (!account) return renderSignInScreen(token !== null);
  const [, id, section] = location.hash.match(/^#client\/(\w+)\/?(\w*)$/) ?? [];
  if (!id) return (SCREENS[location.hash] ?? renderClientListScreen)(account);
  const { renderClientScreen } = await loadModule(new URL("client-detail.js", import.meta.url));
  return renderClientScreen(account, id, section, signal);
}

function handleRouteError(error, signal) {
  if (error.status === 401) return renderSignInScreen(true);
  return error.status === 403 ? renderNoAccessScreen() : renderErrorScreen(error, signal);
}

onTokenChanged(reloadRoute);
startRouter(
  (signal) => loadRoute(signal).catch((error) => handleRouteError(error, signal)),
  // Browser history stores titles, so they must not contain a client's name.
  (screen) => showScreen(screen, () => "Palate for dietitians"));
