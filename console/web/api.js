// The client of the console's HTTP API, and the storage of the token.

const TOKEN_KEY = "bridle-console-token";
const TIMEOUT_MS = 10_000;

export class ResponseError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function getToken() {
  return sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY) ?? "";
}

/**
 * @param {string} token
 * @param {boolean} isPersistent whether the token outlives the tab
 */
export function storeToken(token, isPersistent) {
  sessionStorage.setItem(TOKEN_KEY, token);
  if (isPersistent) {
    localStorage.setItem(TOKEN_KEY, token);
  }
}

export function deleteToken() {
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
}

/**
 * Returns the decoded response. It throws a ResponseError if the server refuses the request, and another error if no
 * response arrives.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function callAPI(method, path, body) {
  const response = await fetch(`api/${path}`, {
    method,
    headers: { Authorization: `Bearer ${encodeURIComponent(getToken())}`, "Content-Type": "application/json" },
    body: body === undefined ? undefined : JSON.stringify(body),
    priority: method === "GET" ? "auto" : "high",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok) {
    throw new ResponseError(response.status, (await response.text()).trim());
  }
  return response.json();
}

/** @param {unknown} error */
export function describeError(error) {
  return error instanceof ResponseError ? error.message : "The console's server does not answer.";
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
