// The entry point: signing in, and the loop that polls the fleet.
import "./navigation.js";
import "./link.js";
import "./answers.js";
import "./orderbox.js";
import "./details.js";
import "./audit.js";
import "./table.js";
import "./map.js";
import { callAPI, deleteToken, describeError, getToken, ResponseError, sleep, storeToken } from "./api.js";
import { getElement } from "./dom.js";
import { applyUpdate, renderPage, state, updateState } from "./state.js";

/** @import { Update } from "./types.d.ts" */

const POLL_DELAY_MS = 100;
const RETRY_DELAY_MS = 500;
// Countdowns and the stale alert advance without an update.
const RENDER_INTERVAL_MS = 500;

const signInForm = getElement("#sign-in", HTMLFormElement);
const tokenInput = getElement("#token", HTMLInputElement);
const app = getElement("#app");

/** @param {string} message */
function showSignIn(message) {
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  app.hidden = true;
  signInForm.reset();
  signInForm.hidden = false;
  getElement("#sign-in-error").textContent = message;
  tokenInput.focus();
}

/** Polls the fleet until the server refuses the token. Each request waits at the server for a change. */
async function pollFleet() {
  let cursor = "";
  for (;;) {
    try {
      /** @type {Update} */
      const update = await callAPI("GET", `fleet?after=${cursor}`);
      if (update.is_complete) {
        state.session = await callAPI("POST", "session");
      }
      cursor = update.cursor;
      applyUpdate(update);
      if (app.hidden) {
        signInForm.hidden = true;
        app.hidden = false;
        renderPage();
      }
      await sleep(POLL_DELAY_MS);
    } catch (error) {
      const isUnauthorised = error instanceof ResponseError && error.status === 401;
      if (isUnauthorised) {
        deleteToken();
      }
      if (isUnauthorised || app.hidden) {
        showSignIn(describeError(error));
        return;
      }
      await sleep(RETRY_DELAY_MS);
    }
  }
}

/** Moves a token from the URL's fragment, which is never sent to a server, into the tab's storage. */
function takeTokenFromURL() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    storeToken(token, false);
    history.replaceState(null, "", location.pathname);
  }
  return Boolean(token);
}

signInForm.addEventListener("submit", (event) => {
  event.preventDefault();
  storeToken(tokenInput.value.trim(), getElement("#remember-token", HTMLInputElement).checked);
  location.reload();
});
getElement("#sign-out").addEventListener("click", async () => {
  // The token is deleted also if the server, which removes the cookie, does not answer.
  await callAPI("DELETE", "session").catch(() => undefined);
  deleteToken();
  location.reload();
});
addEventListener("hashchange", () => takeTokenFromURL() && location.reload());
addEventListener("resize", () => updateState());
setInterval(() => app.hidden || updateState(), RENDER_INTERVAL_MS);

takeTokenFromURL();
if (getToken()) {
  pollFleet();
} else {
  showSignIn("");
}
