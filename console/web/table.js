// The table of robots, with its filters. Only the rows in view are in the DOM.
import { createBadge, createElement, getElement, renderList, setText } from "./dom.js";
import { formatActivity, STATUS_LABELS } from "./format.js";
import { addRenderer, ALL_TARGET, getFilterName, listFilteredRobots, listTargetRobots, renderPage, selectRobot, state, suggestTarget, updateState } from "./state.js";

/** @import { Robot } from "./types.d.ts" */

const OVERSCAN_ROWS = 4;

const table = getElement("#robot-table");
const rowGroup = getElement("#robot-rows");
const searchInput = getElement("#search", HTMLInputElement);
const groupSelect = getElement("#group-filter", HTMLSelectElement);
const filterButtons = [...getElement("#status-filters").querySelectorAll("button")];

let nextRowID = 0;

function getRowHeight() {
  return parseFloat(getComputedStyle(table).getPropertyValue("--row-height"));
}

/** @param {string} name */
function createRow(name) {
  const cells = [[createElement("bdi", {}, name)], [createBadge("", "")], [], []].map((children) => createElement("span", { role: "gridcell" }, ...children));
  const row = createElement("div", { id: `robot-row-${nextRowID++}`, className: "robot-row", role: "row", onclick: () => openRobot(name) }, ...cells);
  row.dataset.name = name;
  return row;
}

/**
 * @param {HTMLElement} row
 * @param {Robot} robot
 */
function fillRow(row, robot) {
  const [, statusCell, activityCell, ordersCell] = row.children;
  const badge = /** @type {HTMLElement} */ (statusCell.firstElementChild);
  badge.dataset.status = robot.status;
  setText(badge, STATUS_LABELS[robot.status]);
  setText(activityCell, formatActivity(robot));
  setText(ordersCell, [...new Set(robot.standing?.map((order) => order.text))].join(", "));
  row.ariaSelected = String(robot.name === state.selectedName);
}

/** @param {string} name */
function openRobot(name) {
  selectRobot(name);
  renderPage();
  getElement("#details").focus();
}

function renderFilters() {
  const robots = listTargetRobots(state.groupFilter || ALL_TARGET);
  for (const button of filterButtons) {
    const { filter } = button.dataset;
    const count = robots.filter((robot) => filter === "all" || getFilterName(robot) === filter).length;
    setText(button.children[0], count.toLocaleString("en"));
    button.ariaPressed = String(filter === state.statusFilter);
    button.classList.toggle("zero", count === 0);
  }
  groupSelect.hidden = state.session.groups.length === 0;
  renderList(groupSelect, ["", ...state.session.groups], (group) => new Option(group || "All groups", group));
}

function renderRows() {
  const robots = listFilteredRobots();
  const rowHeight = getRowHeight();
  rowGroup.style.height = `${robots.length * rowHeight}px`;
  const firstIndex = Math.max(0, Math.floor(table.scrollTop / rowHeight) - OVERSCAN_ROWS);
  const visibleRobots = robots.slice(firstIndex, firstIndex + Math.ceil(table.clientHeight / rowHeight) + 2 * OVERSCAN_ROWS);
  rowGroup.style.paddingTop = `${firstIndex * rowHeight}px`;
  renderList(rowGroup, visibleRobots.map((robot) => robot.name), createRow);
  table.ariaRowCount = String(robots.length + 1);
  visibleRobots.forEach((robot, index) => {
    const row = /** @type {HTMLElement} */ (rowGroup.children[index]);
    row.ariaRowIndex = String(firstIndex + index + 2);
    fillRow(row, robot);
  });
  table.setAttribute("aria-activedescendant", rowGroup.querySelector("[aria-selected=true]")?.id ?? "");
  getElement("#no-robots").hidden = robots.length > 0;
  setText(getElement("#no-robots"), state.robots.length > 0 ? "No robot matches." : "No robot has reported yet.");
}

/**
 * Moves the selection by offset rows, and scrolls to it.
 * @param {number} offset
 */
function moveSelection(offset) {
  const robots = listFilteredRobots();
  const currentIndex = robots.findIndex((robot) => robot.name === state.selectedName);
  const index = Math.max(0, Math.min(robots.length - 1, currentIndex + offset));
  if (robots.length > 0) {
    selectRobot(robots[index].name);
    const top = index * getRowHeight();
    table.scrollTop = Math.min(top, Math.max(table.scrollTop, top + getRowHeight() + rowGroup.offsetTop - table.clientHeight));
  }
}

/** @param {Partial<typeof state>} changes */
function changeFilters(changes) {
  table.scrollTop = 0;
  updateState(changes);
}

table.addEventListener("scroll", () => updateState());
table.addEventListener("keydown", (event) => {
  const pageRowCount = Math.floor(table.clientHeight / getRowHeight()) - 1;
  const offset = { ArrowDown: 1, ArrowUp: -1, PageDown: pageRowCount, PageUp: -pageRowCount, Home: -Infinity, End: Infinity }[event.key];
  if (offset !== undefined) {
    event.preventDefault();
    moveSelection(offset);
  } else if (event.key === "Enter") {
    moveSelection(0);
    openRobot(state.selectedName);
  }
});

searchInput.addEventListener("input", () => changeFilters({ searchText: searchInput.value }));
searchInput.addEventListener("keydown", (event) => {
  const [firstRobot] = listFilteredRobots();
  if (event.isComposing || !firstRobot) {
    return;
  }
  if (event.key === "Enter") {
    openRobot(firstRobot.name);
  } else if (event.key === "ArrowDown") {
    event.preventDefault();
    table.focus();
    moveSelection(-Infinity);
  }
});
groupSelect.addEventListener("change", () => {
  changeFilters({ groupFilter: groupSelect.value, selectedName: "" });
  suggestTarget(groupSelect.value || ALL_TARGET);
});
for (const button of filterButtons) {
  button.addEventListener("click", () => changeFilters({ statusFilter: button.dataset.filter }));
}

addRenderer(() => {
  renderFilters();
  renderRows();
});
