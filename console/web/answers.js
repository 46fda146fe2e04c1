// The sending of orders, and the list of their answers. An order's status comes only from the server.
import { callAPI, describeError, ResponseError } from "./api.js";
import { createBadge, createElement, getElement, renderList } from "./dom.js";
import { formatCount, formatIssuer, formatNames, formatTime } from "./format.js";
import { addRenderer, getServerTime, state, updateState } from "./state.js";

/** @import { OrderRequest, SentOrder } from "./types.d.ts" */

const MAX_LOCAL_ORDERS = 20;
const ANSWER_TIMEOUT_MS = 3000;
const STATUS_LABELS = { pending: "Awaiting answer", overdue: "No answer", accepted: "Accepted", partial: "Partly refused", refused: "Refused", failed: "Not sent" };

const list = getElement("#answers");

/** The orders of this page that the server has not listed. @type {SentOrder[]} */
let localOrders = [];

/** @param {OrderRequest} request */
export async function sendOrder(request) {
  /** @type {SentOrder} */
  const order = { ...request, id: crypto.randomUUID(), time: getServerTime(), status: "pending", detail: "", accepted_count: 0 };
  localOrders = [...localOrders, order].slice(-MAX_LOCAL_ORDERS);
  list.scrollTop = 0;
  updateState();
  try {
    await callAPI("POST", "orders", { ...request, id: order.id });
  } catch (error) {
    // Without a response the order may still have been published, so it stays pending.
    order.status = error instanceof ResponseError ? "failed" : "pending";
    order.detail = describeError(error);
    updateState();
  }
}

/** @param {SentOrder} order */
function describeAnswer(order) {
  const refusals = (order.refusals ?? []).map(({ detail, robots }) => (robots ? `Refused by ${formatNames(robots, 8)}: ${detail}` : detail));
  const acceptance = order.accepted_count > 0 ? `Accepted by ${formatCount(order.accepted_count, "robot")}.` : "";
  return [acceptance, order.detail, ...refusals].filter(Boolean).join(" ");
}

/** @param {{ order: SentOrder, status: keyof typeof STATUS_LABELS }} item */
function createAnswer({ order, status }) {
  const override = order.overrides === undefined ? "" : `, overriding ${formatIssuer(order.overrides)}`;
  return createElement(
    "li",
    {},
    createBadge(status, STATUS_LABELS[status]),
    createElement("span", { className: "answer-order" }, createElement("bdi", {}, order.text), " to ", createElement("bdi", {}, order.target), override),
    createElement("span", { className: "answer-detail" }, describeAnswer(order)),
    createElement("time", {}, formatTime(order.time)),
  );
}

addRenderer(() => {
  localOrders = localOrders.filter(({ id }) => !state.sentOrders.some((order) => order.id === id));
  const items = [...state.sentOrders, ...localOrders]
    .sort((a, b) => a.time - b.time)
    .reverse()
    .map((order) => ({ order, status: order.status === "pending" && getServerTime() - order.time > ANSWER_TIMEOUT_MS ? /** @type {const} */ ("overdue") : order.status }));
  renderList(list, items, createAnswer);
});
