// The diner's session. Acting as the wrong diner would drop someone's allergies, so localStorage holds
// the token and sessionStorage the diner this tab expects. If they differ, requests stop until the
// diner is told.

import { ApiError, sendRequest } from "../common/api.js";
import { reloadRoute } from "../common/navigation.js";

const DINER_ID_KEY = "palate.diner";
const TOKEN_KEY = "palate.token";
// The previous token of the same diner. It may outlive a link's 30-day token.
const SPARE_TOKEN_KEY = "palate.spare-token";
const LINK_CODE_KEY = "palate.link";
const SEEN_RESULTS_KEY = "palate.seen-results";
// Must match plan/shopping.js.
const CHECKED_ITEMS_KEY = "palate.ticks";
const AWAITING_LINK = "link";

/** `reason` is "link" (invalid link), "expired" (token) or "changed" (in another tab). */
export class SessionLostError extends ApiError {
  constructor(reason) {
    super(401, "You are no longer signed in here.");
    this.reason = reason;
  }

  redirect() {
    reloadRoute();
  }
}

/** Check whether a token is stored. */
export const deviceHasDiner = () => localStorage.getItem(TOKEN_KEY) !== null;

function getSessionLostReason() {
  const expectedId = sessionStorage.getItem(DINER_ID_KEY);
  if (expectedId === AWAITING_LINK) return "link";
  return expectedId && expectedId !== localStorage.getItem(DINER_ID_KEY) ? "changed" : null;
}

/** Return whether a diner is signed in. Throws if this tab expects another diner. */
export function verifySession() {
  const reason = getSessionLostReason();
  if (reason) throw new SessionLostError(reason);
  if (deviceHasDiner()) sessionStorage.setItem(DINER_ID_KEY, localStorage.getItem(DINER_ID_KEY));
  return deviceHasDiner();
}

/** Call `listener` when another tab changes the diner. */
export function onSessionLost(listener) {
  addEventListener("storage", () => getSessionLostReason() === "changed" && listener());
}

function saveSession({ id, token }) {
  if (id !== localStorage.getItem(DINER_ID_KEY)) clearDeviceStorage();
  else if (deviceHasDiner()) localStorage.setItem(SPARE_TOKEN_KEY,
    localStorage.getItem(SPARE_TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY));
  localStorage.setItem(DINER_ID_KEY, id);
  localStorage.setItem(TOKEN_KEY, token);
  sessionStorage.setItem(DINER_ID_KEY, id);
}

/** Create a diner unless one is signed in. */
export async function signUp() {
  if (verifySession()) return;
  const session = await sendRequest("POST", "/diners", { body: {} });
  // A link or another tab may have signed in meanwhile.
  if (!verifySession()) saveSession(session);
}

/** Return the pending link code, or null. */
export const getLinkCode = () => sessionStorage.getItem(LINK_CODE_KEY);

let approvedDinerId = null;

/** Store a link code until it is redeemed or declined. */
export function storeLinkCode(code) {
  approvedDinerId = null;
  sessionStorage.setItem(LINK_CODE_KEY, code);
  sessionStorage.setItem(DINER_ID_KEY, AWAITING_LINK);
}

/** Return `{ id, profile }` of the diner whom the link would sign out without approval, or null. */
export async function findDisplacedDiner() {
  const [, ownerId] = getLinkCode()?.match(/palate_link_([0-9a-f]+)_/) ?? [];
  const id = localStorage.getItem(DINER_ID_KEY);
  if (!ownerId || !deviceHasDiner() || id === ownerId || id === approvedDinerId) return null;
  try {
    return { id, profile: await requestWithToken("GET", `/diners/${id}/profile`) };
  } catch (error) {
    if (error.status === 401) return null;
    throw error;
  }
}

/** Allow the pending link to sign out `dinerId`. */
export function approveDisplacement(dinerId) {
  approvedDinerId = dinerId;
}

/** Exchange the pending link code for a session. A network error keeps the code for a retry. */
export async function redeemLink() {
  const code = getLinkCode();
  if (code === null) return false;
  let session = null;
  try {
    session = await sendRequest("POST", "/sessions", { bearer: code });
  } catch (error) {
    if (error.status !== 401 && error.status !== 403) throw error;
  }
  if (code !== getLinkCode()) return false;
  sessionStorage.removeItem(LINK_CODE_KEY);
  if (session) saveSession(session);
  return session !== null;
}

/** Make this tab use the device's session, if any. Call only at the diner's request. */
export function adoptDeviceSession() {
  sessionStorage.removeItem(LINK_CODE_KEY);
  sessionStorage.removeItem(DINER_ID_KEY);
}

function clearDeviceStorage() {
  for (const key of [
    DINER_ID_KEY,
    TOKEN_KEY,
    SPARE_TOKEN_KEY,
    SEEN_RESULTS_KEY,
    CHECKED_ITEMS_KEY,
  ]) localStorage.removeItem(key);
}

/** Sign out and clear local data. */
export function forgetDevice() {
  clearDeviceStorage();
  adoptDeviceSession();
}

/** Check whether this device has shown results since the last quiz. */
export const hasSeenResults = () => localStorage.getItem(SEEN_RESULTS_KEY) === localStorage.getItem(DINER_ID_KEY);

/** Record whether results were shown. */
export function setResultsSeen(hasSeen) {
  if (hasSeen) localStorage.setItem(SEEN_RESULTS_KEY, localStorage.getItem(DINER_ID_KEY));
  else localStorage.removeItem(SEEN_RESULTS_KEY);
}

/** Call a route under /v1/diners/{id}. */
export const callDinerApi = async (method, path, body) =>
  callWithSession(method, `/diners/${localStorage.getItem(DINER_ID_KEY)}${path}`, body);

/** Call a route with the diner's token. */
export async function callWithSession(method, path, body) {
  if (!verifySession()) throw new SessionLostError("changed");
  try {
    return await requestWithToken(method, path, body);
  } catch (error) {
    throw error.status === 401 ? new SessionLostError("expired") : error;
  }
}

/** Send a request with the device's token, and after a 401 with its spare token. */
async function requestWithToken(method, path, body) {
  const [token, spareToken] = [TOKEN_KEY, SPARE_TOKEN_KEY].map((key) => localStorage.getItem(key));
  try {
    return await sendRequest(method, path, { body, bearer: token });
  } catch (error) {
    if (error.status !== 401 || !spareToken) throw error;
    if (localStorage.getItem(TOKEN_KEY) === token) {
      localStorage.setItem(TOKEN_KEY, spareToken);
      localStorage.removeItem(SPARE_TOKEN_KEY);
    }
    return sendRequest(method, path, { body, bearer: spareToken });
  }
}
