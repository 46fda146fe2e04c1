// The side panel: the selected robot, or else the fleet's standing orders and servers.
import { callAPI, describeError, sleep } from "./api.js";
import { createBadge, createElement, getElement, renderList, setText } from "./dom.js";
import { formatDuration, STATUS_LABELS } from "./format.js";
import { renderStandingOrders } from "./standing.js";
import { addRenderer, getServerTime, mergeStandingOrders, renderPage, selectRobot, state, updateState } from "./state.js";

/** @import { Fact, Robot } from "./types.d.ts" */

const FACTS_INTERVAL_MS = 500;
const MAX_FLEET_ORDERS = 100;

/** @type {{ robotName: string, call?: string, facts?: Fact[] | null, error: string }} */
let report = { robotName: "", error: "" };
let isPollingFacts = false;

/** Fetches the selected robot's facts until none is in view. */
async function pollFacts() {
  isPollingFacts = true;
  while (state.selectedName && getElement("#details").checkVisibility() && !document.hidden) {
    const robotName = state.selectedName;
    try {
      report = { robotName, error: "", ...(await callAPI("GET", `facts?${new URLSearchParams({ robot: robotName })}`)) };
    } catch (error) {
      report = { robotName, error: describeError(error) };
    }
    updateState();
    await sleep(robotName === state.selectedName ? FACTS_INTERVAL_MS : 0);
  }
  isPollingFacts = false;
}

/**
 * @param {HTMLElement} list
 * @param {{ name: string, value: string, isUnknown?: boolean, lines?: string[] }[]} rows
 */
function renderDefinitions(list, rows) {
  const createRow = (/** @type {string} */ name) => createElement("div", {}, createElement("dt", {}, name), createElement("dd"), createElement("dd", { className: "objects" }));
  renderList(list, rows.map((row) => row.name), createRow);
  rows.forEach(({ value, isUnknown = false, lines = [] }, index) => {
    const [, valueCell, objectsCell] = list.children[index].children;
    setText(valueCell, value);
    valueCell.classList.toggle("unknown", isUnknown);
    setText(objectsCell, lines.join("\n"));
  });
}

/** @param {Fact} fact */
function describeFact(fact) {
  const knownValue = fact.list ? `${fact.value} in the list` : fact.value;
  return {
    name: fact.name,
    value: fact.known ? knownValue : `unknown${fact.stale ? " (stale)" : ""}`,
    isUnknown: !fact.known,
    lines: fact.objects?.map((fields) => fields.map(({ name, value }) => `${name} ${value}`).join(", ")),
  };
}

/** @param {Robot} robot */
function renderRobot(robot) {
  setText(getElement("#robot-name"), robot.name);
  const duration = robot.status === "working" ? "" : ` ${formatDuration(getServerTime() - robot.since)}`;
  setText(getElement("#robot-status"), STATUS_LABELS[robot.status] + duration);
  setText(getElement("#robot-reason"), robot.reason);
  getElement("#robot-status").dataset.status = robot.status;
  getElement("#robot-reason").dataset.status = robot.status;
  const isCurrent = report.robotName === robot.name;
  const activity = [
    { name: "Goal", value: robot.goal || "none" },
    { name: "Action", value: isCurrent && report.call?.startsWith(robot.action) ? report.call : robot.action },
    { name: "Groups", value: robot.groups?.join(", ") ?? "" },
  ];
  renderDefinitions(getElement("#robot-activity"), activity.filter((row) => row.value));
  renderStandingOrders(getElement("#robot-orders"), robot.standing ?? []);
  getElement("#refusal-section").hidden = !robot.refusals;
  renderList(getElement("#robot-refusals"), robot.refusals ?? [], (text) => createElement("li", {}, text));
  setText(getElement("#facts-note"), isCurrent ? report.error : "Loading…");
  renderDefinitions(getElement("#robot-facts"), isCurrent && report.facts ? report.facts.map(describeFact) : []);
  if (!isPollingFacts) {
    pollFacts();
  }
}

function renderOverview() {
  const orders = mergeStandingOrders(state.robots, state.groupOrders).sort((a, b) => b.robotCount - a.robotCount);
  setText(getElement("#overview-title"), orders.length > MAX_FLEET_ORDERS ? `Standing orders (${MAX_FLEET_ORDERS} of ${orders.length})` : "Standing orders");
  renderStandingOrders(getElement("#fleet-orders"), orders.slice(0, MAX_FLEET_ORDERS));
  getElement("#share-section").hidden = !state.link.shares;
  renderList(getElement("#shares"), state.link.shares ?? [], (share) => createElement("li", {}, createBadge(share.state === "online" ? "live" : "down", `${share.name} ${share.state}`)));
}

function closeDetails() {
  selectRobot("");
  renderPage();
  getElement("#robot-table").focus();
}

getElement("#close-details").addEventListener("click", closeDetails);
getElement("#show-robot-audit").addEventListener("click", () => {
  updateState({ view: "audit", auditRobotName: state.selectedName });
  renderPage();
  getElement("#audit-robot").focus();
});

addRenderer(() => {
  const robot = state.robotsByName.get(state.selectedName);
  getElement("#details").hidden = !robot;
  getElement("#overview").hidden = Boolean(robot);
  if (robot) {
    renderRobot(robot);
  } else {
    renderOverview();
  }
});
