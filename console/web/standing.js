// The lists of standing orders, and the buttons that cancel them.
import { sendOrder } from "./answers.js";
import { requestConfirmation } from "./confirmation.js";
import { createElement, getElement, renderList, setText } from "./dom.js";
import { formatCount, formatDuration, formatIssuer } from "./format.js";
import { ALL_TARGET, getServerTime, listTargetRobots, mergeStandingOrders, state } from "./state.js";

/** @import { StandingOrder } from "./types.d.ts" */

/** @param {StandingOrder} order */
function isOwnOrder(order) {
  return order.issuer === state.session.issuer;
}

/** @param {StandingOrder} order */
function canCancel(order) {
  return state.session.role === "supervisor" || (state.session.role === "operator" && isOwnOrder(order));
}

/** @param {StandingOrder} order */
function sendCancellation(order) {
  return sendOrder({ target: order.target, text: `cancel ${order.text}`, overrides: isOwnOrder(order) ? undefined : order.issuer });
}

/**
 * Cancels order. It asks first if that is an override, affects the whole fleet, or also cancels other orders with the same text.
 * @param {StandingOrder} order
 */
async function cancelOrder(order) {
  const isOwn = isOwnOrder(order);
  const robots = listTargetRobots(order.target);
  const matchCount = mergeStandingOrders(robots).filter(({ text, issuer }) => text === order.text && issuer === order.issuer).length;
  const matchNote = matchCount > 1 ? ` It ends all ${matchCount} such orders from that issuer, whatever their durations and targets.` : "";
  const content = {
    title: isOwn ? `Cancel for ${order.target}?` : `Override ${formatIssuer(order.issuer)}?`,
    text: `This cancels “${order.text}” for ${order.target} (${formatCount(robots.length, "robot")}), which may then move.${matchNote} The audit trail records it under your name.`,
    buttonLabel: isOwn ? "Cancel the order" : "Override",
  };
  if ((isOwn && order.target !== ALL_TARGET && matchCount <= 1) || (await requestConfirmation(content))) {
    await sendCancellation(order);
  }
}

/** @param {StandingOrder} order */
function createOrderItem(order) {
  const description = createElement(
    "span",
    { className: "order-description" },
    createElement("bdi", { className: "order-text" }, order.text),
    createElement("span", { className: "hint" }, "from ", createElement("bdi", {}, formatIssuer(order.issuer)), " to ", createElement("bdi", {}, order.target), createElement("span")),
  );
  const item = createElement("li", {}, description, createElement("span", { className: "countdown" }));
  if (canCancel(order)) {
    const label = isOwnOrder(order) ? "Cancel" : "Override";
    item.append(createElement("button", { className: label.toLowerCase(), ariaLabel: `${label} ${order.text} to ${order.target}`, onclick: () => cancelOrder(order) }, label));
  }
  return item;
}

/**
 * @param {HTMLElement} list
 * @param {(StandingOrder & { robotCount?: number })[]} orders
 */
export function renderStandingOrders(list, orders) {
  renderList(list, orders.map(({ text, issuer, target }) => ({ text, issuer, target, role: state.session.role })), createOrderItem);
  orders.forEach(({ ends, robotCount = 1 }, index) => {
    const [count, countdown] = list.children[index].querySelectorAll(".hint > span, .countdown");
    setText(count, robotCount > 1 ? ` · ${formatCount(robotCount, "robot")}` : "");
    setText(countdown, ends === undefined ? "" : `${formatDuration(ends - getServerTime())} left`);
  });
}

/** Asks which of the fleet's standing orders to cancel for all robots. Only the user's own halt is checked at first. */
async function releaseAll() {
  const standingOrders = mergeStandingOrders(state.robots, state.groupOrders);
  const orders = [...new Map(standingOrders.map(({ text, issuer }) => [`${text}\n${issuer}`, { text, issuer, target: ALL_TARGET }])).values()];
  const selection = await requestConfirmation({
    title: "Release all robots?",
    text: orders.length > 0 ? `The checked orders are cancelled for all ${formatCount(state.robots.length, "robot")}, which may then move.` : "No order stands, so there is nothing to release.",
    buttonLabel: "Release all",
    choices: orders.map((order) => ({
      label: `“${order.text}” from ${isOwnOrder(order) ? "you" : `${formatIssuer(order.issuer)} (${canCancel(order) ? "an override" : "needs a supervisor"})`}`,
      isChecked: isOwnOrder(order) && order.text === state.session.halt_phrase,
      isDisabled: !canCancel(order),
    })),
  });
  await Promise.all(orders.filter((_, index) => selection?.[index]).map(sendCancellation));
}

getElement("#release-all").addEventListener("click", releaseAll);
