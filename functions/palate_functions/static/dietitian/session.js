// The dietitian's stored token, and secrets received in links.

import { ApiError, sendRequest } from "../common/api.js";
import { reloadRoute } from "../common/navigation.js";

const TOKEN_KEY = "palate.dietitian";
const SECRET_PATTERN = /palate_(dietitian|grant)_([0-9a-f]+)_[0-9a-f]+/;

/** An error that ends the current screen and makes the router decide what to show. */
class AccessLostError extends ApiError {
  redirect = reloadRoute;
}

/** Return the stored token, or null. */
export const getToken = () => localStorage.getItem(TOKEN_KEY);

/** Store `token`, or remove the stored one if it is null. */
export function setToken(token) {
  if (token) localStorage.setItem(TOKEN_KEY, token);
  else localStorage.removeItem(TOKEN_KEY);
}

/** Call `listener` when another tab changes the token. */
export function onTokenChanged(listener) {
  addEventListener("storage", ({ key }) => (key === TOKEN_KEY || key === null) && listener());
}

/** Return the secret of type `kind` in a pasted link or token, or null. */
export function extractSecret(text, kind) {
  const match = text.replaceAll(/\s/g, "").match(SECRET_PATTERN);
  return match?.[1] === kind ? match[0] : null;
}

/** Secrets from links, kept in sessionStorage rather than the URL until they are used or declined. */
export const pendingSecrets = {
  get: (kind) => sessionStorage.getItem(`palate.waiting.${kind}`),
  set: (kind, secret) => sessionStorage.setItem(`palate.waiting.${kind}`, secret),
  remove: (kind) => sessionStorage.removeItem(`palate.waiting.${kind}`),
};

/** Build the sign-in URL for `token`. */
export const buildSignInLink = (token) => `${location.origin}/dietitian#token=${token}`;

/** Call a route under /v1/dietitians/{id} as the owner of `token`. */
export const callDietitianApi = (token, method, path, body) =>
  sendRequest(method, `/dietitians/${token.match(SECRET_PATTERN)?.[2]}${path}`, { body, bearer: token });

const createAccessLostHandler = (...statuses) => (error) =>
  Promise.reject(statuses.includes(error.status) ? new AccessLostError(error.status, error.message) : error);

/**
 * Fetch the dietitian's `name` and `clients`, adding `callApi` for their routes and
 * `createClientApi(id)` for a client's. Both keep using `token`, even if another tab changes the stored
 * one.
 */
export async function fetchAccount(token) {
  const callApi = (method, path, body) =>
    callDietitianApi(token, method, path, body).catch(createAccessLostHandler(401));
  const createClientApi = (id) => (method, path, body) =>
    sendRequest(method, `/diners/${id}${path}`, { body, bearer: token }).catch(createAccessLostHandler(401, 403));
  return { ...(await callApi("GET", "/clients")), token, callApi, createClientApi };
}
