// The page's copy of the fleet, and what the user has selected.
import { normaliseText, STATUS_LABELS } from "./format.js";

/** @import { Link, Robot, SentOrder, Session, StandingOrder, Status, Update } from "./types.d.ts" */

export const ALL_TARGET = "all";

/** @type {Record<Status, { rank: number, filter: string }>} */
const STATUS_CLASSES = {
  alert: { rank: 0, filter: "attention" },
  stuck: { rank: 1, filter: "attention" },
  silent: { rank: 2, filter: "attention" },
  stale: { rank: 3, filter: "attention" },
  held: { rank: 4, filter: "held" },
  idle: { rank: 4, filter: "held" },
  // A wait is brief and frequent, so it does not move the robot's row.
  waiting: { rank: 5, filter: "working" },
  working: { rank: 5, filter: "working" },
};

const nameCollator = new Intl.Collator(undefined, { numeric: true });

export const state = {
  /** @type {Session} */
  session: { issuer: "", role: "viewer", policy: "", phrases: [], halt_phrase: "", has_tick_period: false, groups: [] },
  /** @type {Map<string, Robot>} */
  robotsByName: new Map(),
  /** In the order of their names. @type {Robot[]} */
  robots: [],
  /** @type {Map<string, [number, number]>} */
  positions: new Map(),
  /** @type {Link} */
  link: { error: "" },
  /** @type {StandingOrder[]} */
  groupOrders: [],
  /** The user's recent orders, oldest first. @type {SentOrder[]} */
  sentOrders: [],
  /** The server's time in the last update, and the value of performance.now() at its arrival. */
  updateTime: 0,
  updateArrivalTime: 0,

  view: "robots",
  selectedName: "",
  searchText: "",
  groupFilter: "",
  statusFilter: "all",
  orderTarget: ALL_TARGET,
  auditRobotName: "",
};

/** @type {(() => void)[]} */
const renderers = [];
let isRenderRequested = false;

/** @param {() => void} render */
export function addRenderer(render) {
  renderers.push(render);
}

/**
 * Applies changes to the state, and renders the page before the next frame.
 * @param {Partial<typeof state>} changes
 */
export function updateState(changes = {}) {
  Object.assign(state, changes);
  if (!isRenderRequested) {
    isRenderRequested = true;
    requestAnimationFrame(renderPage);
  }
}

export function renderPage() {
  isRenderRequested = false;
  renderers.forEach((render) => render());
}

/** @param {Update} update */
export function applyUpdate(update) {
  const { robotsByName } = state;
  if (update.is_complete) {
    robotsByName.clear();
    state.positions.clear();
  }
  const hasNewNames = update.is_complete || update.robots?.some((robot) => !robotsByName.has(robot.name));
  for (const robot of update.robots ?? []) {
    robotsByName.set(robot.name, robot);
  }
  if (update.positions) {
    state.positions = new Map(Object.entries(update.positions).map(([name, { x, y }]) => [name, [x, y]]));
  }
  const names = hasNewNames ? [...robotsByName.keys()].sort(nameCollator.compare) : state.robots.map((robot) => robot.name);
  updateState({
    robots: names.map((name) => /** @type {Robot} */ (robotsByName.get(name))),
    link: update.link,
    groupOrders: update.group_orders ?? [],
    sentOrders: update.orders ?? state.sentOrders,
    updateTime: update.time,
    updateArrivalTime: performance.now(),
  });
}

/** Returns the server's current time, which does not depend on this device's clock. */
export function getServerTime() {
  return state.updateTime + performance.now() - state.updateArrivalTime;
}

/**
 * Selects the robot called name, or none if name is empty, and makes the selection the order box's target.
 * @param {string} name
 */
export function selectRobot(name) {
  updateState({ selectedName: name });
  suggestTarget(name || state.groupFilter || ALL_TARGET);
}

let hasOrderText = false;

/** @param {boolean} value whether the order box holds text */
export function setHasOrderText(value) {
  hasOrderText = value;
}

/**
 * Makes target the order box's target, unless that would redirect a typed order to the whole fleet.
 * @param {string} target
 */
export function suggestTarget(target) {
  if (!hasOrderText || target !== ALL_TARGET) {
    updateState({ orderTarget: target });
  }
}

/** @param {string} target */
export function listTargetRobots(target) {
  return target === ALL_TARGET ? state.robots : state.robots.filter((robot) => robot.name === target || robot.groups?.includes(target));
}

/** @param {Robot} robot */
export function getFilterName(robot) {
  return STATUS_CLASSES[robot.status].filter;
}

/** @type {WeakMap<Robot, string>} */
const searchTexts = new WeakMap();

/** @param {Robot} robot */
function getSearchText(robot) {
  let text = searchTexts.get(robot);
  if (text === undefined) {
    const orders = (robot.standing ?? []).flatMap((order) => [order.text, order.issuer]);
    const fields = [robot.name, STATUS_LABELS[robot.status], robot.goal, robot.action, robot.reason, ...(robot.groups ?? []), ...orders];
    text = fields.map(normaliseText).join("\n");
    searchTexts.set(robot, text);
  }
  return text;
}

/** Returns the robots that pass the filters: first one whose name is the search text, then those that need attention. */
export function listFilteredRobots() {
  const searchText = normaliseText(state.searchText);
  const getRank = (/** @type {Robot} */ robot) =>
    searchText && getSearchText(robot).startsWith(`${searchText}\n`) ? -1 : STATUS_CLASSES[robot.status].rank;
  return listTargetRobots(state.groupFilter || ALL_TARGET)
    .filter((robot) => state.statusFilter === "all" || getFilterName(robot) === state.statusFilter)
    .filter((robot) => !searchText || getSearchText(robot).includes(searchText))
    .sort((a, b) => getRank(a) - getRank(b));
}

/**
 * Merges the standing orders of robots that have the same text, issuer and target. Each keeps its latest end.
 * @param {Robot[]} robots
 * @param {StandingOrder[]} groupOrders listed even if they bind none of robots
 */
export function mergeStandingOrders(robots, groupOrders = []) {
  /** @type {Map<string, StandingOrder & { robotCount: number }>} */
  const merged = new Map();
  /** @type {Map<string, string>} */
  const lastRobotNames = new Map();
  const addOrder = (/** @type {StandingOrder} */ order, /** @type {string} */ robotName) => {
    const key = `${order.text}\n${order.issuer}\n${order.target}\n${order.ends === undefined}`;
    const entry = merged.get(key) ?? { ...order, robotCount: 0 };
    // One robot can have an order several times, with different durations.
    if (robotName !== "" && robotName !== lastRobotNames.get(key)) {
      entry.robotCount++;
      lastRobotNames.set(key, robotName);
    }
    entry.ends &&= Math.max(entry.ends, order.ends ?? 0);
    merged.set(key, entry);
  };
  groupOrders.forEach((order) => addOrder(order, ""));
  robots.forEach((robot) => robot.standing?.forEach((order) => addOrder(order, robot.name)));
  return [...merged.values()];
}
