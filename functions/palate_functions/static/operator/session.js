// The operator's session. The key is kept in sessionStorage, never in a URL, and ends with the tab.

import { ApiError, createNetworkError, sendRequest } from "../common/api.js";
import { reloadRoute } from "../common/navigation.js";

const STORAGE_KEY = "palate.operator";
const OPERATOR_KEY_PATTERN = /^palate_key_([0-9a-f]{24})_[0-9a-f]{48}$/;

/** Return `{ key, id, venue }` (`venue` is null for an admin key), `{ ended }` after sign-out, or `{}`. */
export const getSession = () => JSON.parse(sessionStorage.getItem(STORAGE_KEY)) ?? {};

/** Validate `key` with the server and store the session. */
export async function signIn(key) {
  const [, id] = key.match(OPERATOR_KEY_PATTERN) ?? [];
  if (!id) {
    throw new ApiError(422, "That is not a whole operator key. One starts with palate_key_ and has 84 characters.");
  }
  const { venue } = await sendRequest("GET", "/key", { bearer: key }).catch((error) => {
    throw error.status === 401 ? new ApiError(422, error.message) : error;
  });
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ key, id, venue }));
}

/** Clear the session. `ended` means that the server ended it, not the operator. */
export function signOut({ ended = false } = {}) {
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ ended }));
  reloadRoute();
}

/** Call a route with the operator key. A 401 error signs out when it is handled. */
export async function callOperatorApi(method, path, body) {
  try {
    return await sendRequest(method, path, { body, bearer: getSession().key });
  } catch (error) {
    if (error.status === 401) error.redirect = () => signOut({ ended: true });
    throw error;
  }
}

/** Fetch an image with the key, which an `img` element cannot send, and return its object URL. */
export async function fetchImageUrl(path) {
  const headers = { Authorization: `Bearer ${getSession().key}` };
  const response = await fetch(`/v1${path}`, { headers }).catch(() => null);
  if (!response?.ok) throw createNetworkError();
  return URL.createObjectURL(await response.blob());
}
