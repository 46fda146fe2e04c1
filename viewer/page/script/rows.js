// Renders the panels' rows. A row expands to its lines, and a line that names a let expands to that let's lines.
import { formatInteger, summary } from "./data.js";
import { describeElement, describeIcon, getById, updateChildren } from "./dom.js";

/**
 * @typedef {import("./data.js").Row} PanelRow
 * @typedef {import("./dom.js").ElementSpec} Spec
 */

// The values of panels.LineKind.
const SOURCE_LINE = 1;
const INPUT_LINE = 2;
/** A press that moves further than this, in CSS pixels, is a drag. */
const MAX_CLICK_DISTANCE = 6;
/** If a selected panel would have less height than this, the action scrolls out of view. */
const MIN_PANEL_HEIGHT = 260;
const KEYWORD_PATTERN =
  /(#.*|"[^"\n]*"|\b(?:vital|goal|alongside|fallback|fact|let|state|param|next|order|forbids|caps|demands|when|for|in|by|at|and|or|not|if|then|else|until|doing|done|failed|fresh|held|sequence)\b)/;
const PANEL_IDS = summary.Headings.map((heading) => heading.Title.toLowerCase());

/** @type {Set<string>} */
const expandedKeys = new Set();
/** Until then, the goals scroll to keep the chosen one in view. */
let hasUserScrolledGoals = false;
/** @type {(PanelRow[] | string)[]} */
let currentPanels = [];
/** @type {(tick: number) => string} */
let formatTickLink = () => "";

/** @type {(line: import("./data.js").Line) => Spec} */
function describeSource(line) {
  const tokens = line.Text.split(KEYWORD_PATTERN).map((text, i) => {
    const className = i % 2 === 0 ? "plain" : ({ "#": "comment", '"': "string" }[text[0]] ?? "keyword");
    return describeElement("span", { class: className }, text);
  });
  return describeElement("div", { class: "source" }, [describeElement("cite", {}, line.Value), describeElement("code", {}, tokens)]);
}

/** @type {(className: string, key: string | null, children: (Spec | false | "")[]) => Spec} */
function describeToggle(className, key, children) {
  if (key === null) return describeElement("div", { class: className }, children);
  return describeElement("button", { class: className, "data-key": key, "aria-expanded": String(expandedKeys.has(key)) }, children);
}

/** @type {(lines: import("./data.js").Line[], parentKey: string) => Spec} */
function describeLines(lines, parentKey) {
  const values = typeof currentPanels[0] === "string" ? [] : currentPanels[0];
  const specs = lines.map((line) => {
    if (line.Kind === SOURCE_LINE) return describeSource(line);
    if (line.Kind !== INPUT_LINE) return describeElement("p", { class: "reason" }, line.Text);
    const children = values.find((row) => row.Label === line.Text.split(".")[0])?.Lines ?? [];
    const key = `${parentKey}\n${line.Text}`;
    const toggle = describeToggle("input", children.length > 0 ? key : null, [
      describeIcon(children.length > 0 ? "icon-chevron" : "", "chevron"),
      describeElement("span", { class: "name" }, line.Text),
      describeElement("span", { class: "value" }, line.Value),
    ]);
    return describeElement("div", {}, [toggle, expandedKeys.has(key) && describeLines(children, key)], line.Text);
  });
  return describeElement("div", { class: "lines" }, specs);
}

/** @type {(row: PanelRow, stage: number) => Spec} */
function describeRow(row, stage) {
  const key = `${stage} ${row.Label} ${row.RuleID}`;
  const hasLines = row.Lines.length > 0;
  const head = describeToggle("head", hasLines ? key : null, [
    describeIcon(row.Mark, "mark", row.Mark),
    describeElement("span", { class: "title" }, [
      describeElement("span", { class: "label" }, row.Label),
      row.Note && describeElement("span", { class: "note" }, row.Note),
      describeElement("span", { class: "value" }, row.Value),
    ]),
    describeIcon(hasLines ? "icon-chevron" : "", "chevron"),
    row.Detail && describeElement("span", { class: "detail" }, row.Detail),
  ]);
  const { Mark, Label, Value, Detail } = row.Colours;
  const attributes = {
    class: `row ${row.Mark} ${row.Goal < 0 ? "" : "goal"}`,
    style: `--mark: ${Mark}; --label: ${Label}; --value: ${Value}; --detail: ${Detail}`,
    "data-label": row.Label,
  };
  const arrivalTick = Number(row.ArrivalTick);
  const link = row.ArrivalTick && describeElement("a", { class: "arrival", href: formatTickLink(arrivalTick) }, `Arrived on tick ${formatInteger(arrivalTick)}`);
  return describeElement("div", attributes, [head, link, hasLines && expandedKeys.has(key) && describeLines(row.Lines, key)], key);
}

/** @type {() => void} */
function renderPanels() {
  const focused = document.activeElement;
  const focusedList = focused?.closest(".rows");
  currentPanels.forEach((panel, stage) => {
    const specs = typeof panel === "string" ? [describeElement("p", { class: "empty" }, panel)] : panel.map((row) => describeRow(row, stage));
    updateChildren(getById(`${PANEL_IDS[stage]}-rows`), specs);
  });
  // A row that has moved keeps the focus, and one that is gone leaves it to its panel.
  if (focusedList instanceof HTMLElement && focused instanceof HTMLElement && focused !== document.activeElement) {
    (focused.isConnected ? focused : focusedList).focus({ preventScroll: true });
  }
}

/** formatLink returns the address of a tick. @type {(panels: (PanelRow[] | string)[], formatLink: (tick: number) => string) => void} */
export function showPanels(panels, formatLink) {
  currentPanels = panels;
  formatTickLink = formatLink;
  renderPanels();
  const goals = getById("goals-rows");
  const chosen = goals.querySelector(".chosen");
  if (chosen && !hasUserScrolledGoals) goals.scrollTop += chosen.getBoundingClientRect().bottom - goals.getBoundingClientRect().bottom + 6;
  getById("action").style.setProperty("--goal", /** @type {PanelRow[]} */ (panels.at(-1))[0].Colours.Mark);
}

/** Shows the panel with the given ID, in the layout that has room for only one. @type {(selectedId: string) => void} */
export function selectTab(selectedId) {
  const ids = ["goals", "facts", "orders", "projection", "memory", "shapes"].filter((id) => !getById(id).hidden);
  const activeId = ids.includes(selectedId) ? selectedId : ids[0];
  updateChildren(getById("tabs"), ids.map((id) => describeElement("button", { "data-panel": id, "aria-pressed": String(id === activeId) }, id[0].toUpperCase() + id.slice(1), id)));
  for (const id of ids) getById(id).classList.toggle("selected", id === activeId);
}

/** Moves the focus by delta among the rows of the focused panel, or to the first goal. @type {(delta: number) => void} */
export function moveRowFocus(delta) {
  const list = document.activeElement?.closest(".rows") ?? getById("goals-rows");
  const controls = [...list.querySelectorAll("button, a")];
  const next = controls[controls.findIndex((control) => control === document.activeElement) + delta];
  if (next instanceof HTMLElement) next.focus();
}

/** @type {() => void} */
export function createPanels() {
  const main = getById("panels");
  summary.Headings.forEach(({ Title, Question }, stage) => {
    const section = document.createElement("section");
    section.id = PANEL_IDS[stage];
    updateChildren(section, [
      describeElement("h2", {}, [describeElement("i", {}, String(stage + 1)), describeElement("span", {}, Title), describeElement("small", {}, Question)]),
      describeElement("div", { class: "rows", id: `${section.id}-rows`, tabindex: "-1" }),
    ]);
    if (section.id === "action") main.prepend(section);
    else if (section.id === "facts" || section.id === "goals") main.insertBefore(section, getById("minor-panels"));
    else getById("minor-panels").append(section);
  });
  for (const type of ["wheel", "pointerdown", "focusin"]) {
    getById("goals").addEventListener(type, () => {
      hasUserScrolledGoals = true;
    }, { passive: true });
  }
  let pressPosition = { x: 0, y: 0 };
  main.addEventListener("pointerdown", (event) => {
    pressPosition = { x: event.clientX, y: event.clientY };
  });
  main.addEventListener("click", (event) => {
    const button = /** @type {Element} */ (event.target).closest("button");
    const isDrag = event.detail > 0 && Math.hypot(event.clientX - pressPosition.x, event.clientY - pressPosition.y) > MAX_CLICK_DISTANCE;
    if (!button || isDrag) return;
    const { key, panel } = button.dataset;
    button.focus({ preventScroll: true });
    if (panel) {
      selectTab(panel);
      const actionHeight = getById("action").offsetHeight;
      if (main.clientHeight - actionHeight < MIN_PANEL_HEIGHT) main.scrollTop = actionHeight;
    }
    if (!key) return;
    if (!expandedKeys.delete(key)) expandedKeys.add(key);
    renderPanels();
  });
}
