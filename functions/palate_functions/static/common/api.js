// HTTP client for the Palate API.

const REQUEST_TIMEOUT_MS = 30_000;

/** An API error with the server's message. Status 0 means no response. */
export class ApiError extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Create the error for a request that got no response. */
export const createNetworkError = () => new ApiError(0, "Palate did not answer. Check your connection and try again.");

/** Send an API request. A Blob `body` is sent raw, any other as JSON. */
export async function sendRequest(method, path, { body, bearer } = {}) {
  const isFile = body instanceof Blob;
  let response, text;
  try {
    response = await fetch(`/v1${path}`, {
      method,
      headers: {
        ...(body && { "Content-Type": isFile ? "application/octet-stream" : "application/json" }),
        ...(bearer && { Authorization: `Bearer ${bearer}` }),
      },
      body: isFile ? body : body && JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    text = await response.text();
  } catch {
    throw createNetworkError();
  }
  if (response.ok) return text ? JSON.parse(text) : null;
  // Gateway errors are not problem documents.
  const isProblemDocument = response.headers.get("Content-Type")?.includes("problem+json");
  const detail = isProblemDocument ? JSON.parse(text).detail : `The server answered ${response.status}.`;
  throw new ApiError(response.status, detail);
}

/** Fetch the server's capabilities: `catalog`, `menus`, and whether they are `sample` data. */
export const fetchHealth = () => sendRequest("GET", "/health");
