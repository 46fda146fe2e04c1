// The order box, with its target, its preview of the robots and its completions, and the button that halts all.
import { sendOrder } from "./answers.js";
import { listCompletions } from "./completions.js";
import { requestConfirmation } from "./confirmation.js";
import { createElement, getElement, renderList, setText } from "./dom.js";
import { formatCount, formatNames, normaliseText } from "./format.js";
import { addRenderer, ALL_TARGET, listTargetRobots, mergeStandingOrders, setHasOrderText, state, updateState } from "./state.js";

const MAX_PREVIEW_NAMES = 12;

const form = getElement("#order-form", HTMLFormElement);
const input = getElement("#order-text", HTMLInputElement);
const targetSelect = getElement("#order-target", HTMLSelectElement);
const listbox = getElement("#completions");
const haltButton = getElement("#halt-all", HTMLButtonElement);

let isListOpen = false;
/** The completion that the arrow keys have chosen, or empty. */
let activeCompletion = "";

function getCompletions() {
  if (!isListOpen) {
    return [];
  }
  const ownOrders = mergeStandingOrders(listTargetRobots(state.orderTarget)).filter((order) => order.issuer === state.session.issuer);
  const cancellations = ownOrders.length > 0 ? [...ownOrders.map((order) => `cancel ${order.text}`), "cancel all"] : [];
  return listCompletions(input.value, state.session, cancellations);
}

/** @param {boolean} isOpen */
function resetCompletions(isOpen) {
  isListOpen = isOpen;
  activeCompletion = "";
  setHasOrderText(input.value !== "");
  updateState();
}

/** Selects the first placeholder in the text, so that typing replaces it. It returns false if there is none. */
function selectPlaceholder() {
  const match = /\{[^}]*\}/.exec(input.value);
  if (match) {
    input.setSelectionRange(match.index, match.index + match[0].length);
  }
  return Boolean(match);
}

/** @param {string} completion */
function applyCompletion(completion) {
  input.value = completion;
  input.focus();
  selectPlaceholder();
  resetCompletions(true);
}

/** @param {string} target */
function describeTarget(target) {
  const names = listTargetRobots(target).map((robot) => robot.name);
  if (target !== ALL_TARGET && !state.session.groups.includes(target)) {
    return `Goes to ${target} only.`;
  }
  return `Goes to ${formatCount(names.length, "robot")}, and any that ${target === ALL_TARGET ? "joins" : `joins ${target}`} later${names.length > 0 ? ":" : "."} ${formatNames(names, MAX_PREVIEW_NAMES)}`;
}

async function submitOrder() {
  const order = { target: state.orderTarget, text: input.value.trim() };
  if (!order.text || selectPlaceholder()) {
    input.focus();
    return;
  }
  resetCompletions(false);
  if (order.target === ALL_TARGET && /^\P{L}*cancel/u.test(normaliseText(order.text))) {
    const text = `“${order.text}” goes to ${formatCount(state.robots.length, "robot")}, which may then move.`;
    if (!(await requestConfirmation({ title: "Cancel for all robots?", text, buttonLabel: "Send" }))) {
      return;
    }
  }
  input.value = "";
  resetCompletions(false);
  await sendOrder(order);
}

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const offset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) {
    return;
  }
  if (offset) {
    event.preventDefault();
    isListOpen = true;
    const choices = ["", ...getCompletions()];
    activeCompletion = choices.at((choices.indexOf(activeCompletion) + offset) % choices.length) ?? "";
    updateState();
  } else if (activeCompletion && (event.key === "Enter" || event.key === "Tab")) {
    event.preventDefault();
    applyCompletion(activeCompletion);
  } else if (event.key === "Escape" && getCompletions().length > 0) {
    event.stopPropagation();
    resetCompletions(false);
  }
}

/** @param {string} completion */
function createCompletion(completion) {
  const parts = completion.split(/(\{[^}]*\})/).map((part, index) => (index % 2 === 1 ? createElement("var", {}, part.slice(1, -1)) : part));
  return createElement("li", { role: "option", onclick: () => applyCompletion(completion) }, ...parts);
}

function renderCompletions() {
  const completions = getCompletions();
  renderList(listbox, completions, createCompletion);
  listbox.hidden = completions.length === 0;
  input.ariaExpanded = String(completions.length > 0);
  completions.forEach((completion, index) => {
    const option = listbox.children[index];
    const isActive = completion === activeCompletion;
    if (isActive && option.ariaSelected !== "true") {
      option.scrollIntoView({ block: "nearest" });
    }
    option.id = `completion-${index}`;
    option.ariaSelected = String(isActive);
  });
  input.setAttribute("aria-activedescendant", listbox.querySelector("[aria-selected=true]")?.id ?? "");
}

/** @param {string} target */
function createTargetOption(target) {
  const isGroup = state.session.groups.includes(target);
  return new Option(target === ALL_TARGET ? "All robots" : `${isGroup ? "Group " : ""}${target}`, target);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  submitOrder();
});
input.addEventListener("keydown", handleKey);
input.addEventListener("input", () => resetCompletions(true));
input.addEventListener("click", () => resetCompletions(true));
input.addEventListener("focus", () => resetCompletions(true));
input.addEventListener("blur", () => resetCompletions(false));
// The input keeps the focus during a click on a completion.
listbox.addEventListener("mousedown", (event) => event.preventDefault());
targetSelect.addEventListener("change", () => updateState({ orderTarget: targetSelect.value }));
haltButton.addEventListener("click", () => sendOrder({ target: ALL_TARGET, text: state.session.halt_phrase }));

addRenderer(() => {
  const { role, groups, halt_phrase: haltPhrase } = state.session;
  form.hidden = role === "viewer";
  getElement("#fleet-actions").hidden = role === "viewer";
  getElement("#read-only-note").hidden = role !== "viewer";
  haltButton.disabled = !haltPhrase;
  haltButton.title = haltPhrase ? `Sends “${haltPhrase}” to all robots` : "The policy has no order that halts a robot. Name one with --halt.";
  renderList(targetSelect, [...new Set([ALL_TARGET, ...groups, state.selectedName, state.orderTarget])].filter(Boolean), createTargetOption);
  if (targetSelect.value !== state.orderTarget) {
    targetSelect.value = state.orderTarget;
  }
  setText(getElement("#target-preview"), describeTarget(state.orderTarget));
  renderCompletions();
});
