// The audit trail, newest entry first.
import { callAPI, describeError, sleep } from "./api.js";
import { createBadge, createElement, getElement, renderList, setText } from "./dom.js";
import { formatIssuer, formatTime } from "./format.js";
import { addRenderer, state, updateState } from "./state.js";

/** @import { AuditEntry } from "./types.d.ts" */

const PAGE_SIZE = 100;
const POLL_INTERVAL_MS = 1000;
const QUERY_CHECK_INTERVAL_MS = 100;

const searchInput = getElement("#audit-search", HTMLInputElement);
const robotButton = getElement("#audit-robot");
const moreButton = getElement("#audit-more");

let entryLimit = PAGE_SIZE;
let isPolling = false;

function buildQuery() {
  return String(new URLSearchParams({ search: searchInput.value, robot: state.auditRobotName, limit: String(entryLimit) }));
}

/** @param {{ entry: AuditEntry, robotName: string }} item */
function createRow({ entry, robotName }) {
  const notes = [entry.overrides === undefined ? "" : `Overrides ${formatIssuer(entry.overrides)}.`, entry.detail].filter(Boolean).join(" ");
  const href = `replay?${new URLSearchParams({ target: robotName || entry.target, time: entry.time, share: entry.share })}`;
  const cells = [
    [createElement("time", { dateTime: entry.time, title: entry.time }, formatTime(entry.time))],
    [createElement("bdi", {}, formatIssuer(entry.issuer))],
    [createElement("bdi", {}, entry.target)],
    [createElement("bdi", { className: "order-text" }, entry.text), createElement("span", { className: "hint" }, notes)],
    [createBadge(entry.status, entry.status)],
    [createElement("a", { href, target: "_blank", ariaLabel: `Replay ${entry.text} at ${formatTime(entry.time)}` }, "Replay")],
  ];
  return createElement("tr", {}, ...cells.map((children) => createElement("td", {}, ...children)));
}

async function loadEntries() {
  const robotName = state.auditRobotName;
  try {
    /** @type {{ entries?: AuditEntry[], has_more: boolean, warning: string }} */
    const { entries = [], has_more: hasMore, warning } = await callAPI("GET", `audit?${buildQuery()}`);
    renderList(getElement("#audit-entries"), entries.map((entry) => ({ entry, robotName })), createRow);
    getElement("#no-audit-entries").hidden = entries.length > 0;
    moreButton.hidden = !hasMore;
    setText(getElement("#audit-error"), warning);
  } catch (error) {
    setText(getElement("#audit-error"), `The audit trail may be out of date. ${describeError(error)}`);
  }
}

/** Loads the entries periodically, and when the query changes, until the view is left. */
async function pollEntries() {
  isPolling = true;
  let lastQuery = "";
  let lastLoadTime = 0;
  while (state.view === "audit" && !document.hidden) {
    if (buildQuery() !== lastQuery || performance.now() - lastLoadTime > POLL_INTERVAL_MS) {
      lastQuery = buildQuery();
      await loadEntries();
      lastLoadTime = performance.now();
    }
    await sleep(QUERY_CHECK_INTERVAL_MS);
  }
  isPolling = false;
}

searchInput.addEventListener("input", () => {
  entryLimit = PAGE_SIZE;
});
moreButton.addEventListener("click", () => {
  entryLimit += PAGE_SIZE;
});
robotButton.addEventListener("click", () => {
  updateState({ auditRobotName: "" });
  searchInput.focus();
});

addRenderer(() => {
  robotButton.hidden = !state.auditRobotName;
  setText(robotButton, `Only ${state.auditRobotName} ×`);
  if (state.view === "audit" && !isPolling) {
    pollEntries();
  }
});
