// Holds the position, the playback and the search, and connects the controls to them.
import { formatFragment, readAddress, writeAddress } from "./address.js";
import { clampTick, describeTickRange, formatInteger, loadTick, parseTick, summary } from "./data.js";
import { describeElement, getById, getInputById, showAlert, updateChildren } from "./dom.js";
import { bindKeys } from "./keys.js";
import { createMap, showShapes } from "./map.js";
import { ConditionError } from "./parser.js";
import { createPanels, moveRowFocus, selectTab, showPanels } from "./rows.js";
import { findRanges } from "./search.js";
import { createTimeline, drawTimeline, listGoalChanges, movePlayhead } from "./timeline.js";

const SPEEDS = [1, 2, 5, 10, 20, 35, 60, 200, 1000]; // ticks per second
const DEFAULT_SPEED = 10;
const FRAME_INTERVAL_MS = 33;
const TIME_FORMAT = new Intl.DateTimeFormat("sv-SE", {
  year: "numeric", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit", second: "2-digit", timeZoneName: "longOffset",
});
const tickInput = getInputById("tick");
const conditionInput = getInputById("condition");

/** @type {import("./address.js").Address} */
const position = { trackIndex: summary.InitialTrack, tick: summary.InitialTick, condition: "" };
/** @type {ReturnType<typeof setInterval> | undefined} */
let playbackTimer;
/** The ranges of position.condition, or null while there is no result. @type {import("./search.js").TickRange[] | null} */
let matches = null;
let searchController = new AbortController();

const getTrack = () => summary.Tracks[position.trackIndex];

/** Formats Unix milliseconds in the reader's time zone. @type {(time: number) => string} */
function formatTime(time) {
  const milliseconds = String(new Date(time).getMilliseconds()).padStart(3, "0");
  return TIME_FORMAT.format(time).replace(/:\d\d(?= )/, (seconds) => `${seconds}.${milliseconds}`);
}

/** @type {() => void} */
function showMatchCount() {
  const index = matches?.findIndex(({ from, to }) => from <= position.tick && position.tick <= to) ?? -1;
  const count = matches?.length ?? 0;
  const total = count === 1 ? "1 match" : `${count ? formatInteger(count) : "No"} matches`;
  if (matches) getById("match-count").textContent = index < 0 ? total : `${formatInteger(index + 1)} of ${formatInteger(count)}`;
  getById("search").classList.toggle("has-matches", count > 0);
}

/** @type {(requestedTick: number) => Promise<void>} */
async function showTick(requestedTick) {
  const track = getTrack();
  const tick = clampTick(track, requestedTick);
  position.tick = tick;
  writeAddress(position);
  const content = await loadTick(position.trackIndex, tick);
  if (tick !== position.tick || track !== getTrack()) return; // a later call has replaced this one
  showPanels(content.panels, (linkedTick) => formatFragment({ ...position, tick: linkedTick }));
  showShapes(track, content);
  movePlayhead(track, tick);
  showMatchCount();
  if (document.activeElement !== tickInput) tickInput.value = String(tick);
  getById("time").hidden = content.time === undefined;
  getById("time").textContent = content.time === undefined ? "" : formatTime(content.time);
  Object.assign(document.body.dataset, { tick, agent: track.Name });
}

/** @type {(timer: ReturnType<typeof setInterval> | undefined) => void} */
function setPlaybackTimer(timer) {
  clearInterval(playbackTimer);
  playbackTimer = timer;
  getById("play").ariaLabel = timer ? "Pause" : "Play";
  getById("play-icon").setAttribute("href", timer ? "#icon-pause" : "#icon-play");
}

/** @type {(tick: number) => void} */
function pauseAt(tick) {
  setPlaybackTimer(undefined);
  showTick(tick);
}

/** @type {() => void} */
function togglePlayback() {
  if (playbackTimer) return setPlaybackTimer(undefined);
  if (position.tick === getTrack().End - 1) showTick(getTrack().First);
  let tickFraction = 0;
  let previousTime = performance.now();
  const advance = () => {
    const now = performance.now();
    tickFraction += (Number(getInputById("speed").value) * Math.min(now - previousTime, 250)) / 1000;
    previousTime = now;
    if (tickFraction >= 1) showTick(position.tick + Math.floor(tickFraction));
    tickFraction %= 1;
    if (position.tick === getTrack().End - 1) setPlaybackTimer(undefined);
  };
  setPlaybackTimer(setInterval(advance, FRAME_INTERVAL_MS));
}

/** @type {(delta: number) => void} */
function changeSpeed(delta) {
  const select = getInputById("speed");
  select.value = String(SPEEDS[SPEEDS.indexOf(Number(select.value)) + delta] ?? select.value);
}

const goToNextGoalChange = () => pauseAt(listGoalChanges(getTrack()).find((segment) => segment.Tick > position.tick)?.Tick ?? Infinity);
const goToPreviousGoalChange = () => pauseAt(listGoalChanges(getTrack()).findLast((segment) => segment.Tick < position.tick)?.Tick ?? 0);

/** Goes to the start of the next or the previous match, and wraps around. @type {(isForward: boolean) => void} */
function goToMatch(isForward) {
  const match = isForward ? (matches?.find(({ from }) => from > position.tick) ?? matches?.[0]) : (matches?.findLast(({ from }) => from < position.tick) ?? matches?.at(-1));
  if (match) pauseAt(match.from);
}

/** Replaces the search, and reports whether it completed. An empty condition clears it. @type {(condition: string) => Promise<boolean>} */
async function runSearch(condition) {
  searchController.abort();
  searchController = new AbortController();
  const { signal } = searchController;
  position.condition = condition;
  matches = null;
  conditionInput.value = condition;
  conditionInput.ariaInvalid = "false";
  getById("match-count").textContent = condition && "Searching…";
  try {
    if (condition) matches = await findRanges(position.trackIndex, condition, signal);
  } catch (error) {
    if (signal.aborted) return false;
    if (!(error instanceof ConditionError)) throw error;
    getById("match-count").textContent = "";
    conditionInput.ariaInvalid = "true";
    showAlert(error.message);
  }
  writeAddress(position);
  showMatchCount();
  drawTimeline(getTrack(), matches ?? []);
  return matches !== null;
}

/** Enter searches and goes to the first match from here. On an unchanged condition it steps through the matches. @type {(isForward: boolean) => Promise<void>} */
async function submitSearch(isForward) {
  const condition = conditionInput.value.trim();
  showAlert("");
  if (condition === position.condition && matches) return goToMatch(isForward);
  setPlaybackTimer(undefined);
  if ((await runSearch(condition)) && !matches?.some(({ from, to }) => from <= position.tick && position.tick <= to)) goToMatch(isForward);
}

/** @type {(trackIndex: number, tick: number, condition: string) => void} */
function showTrack(trackIndex, tick, condition) {
  const isSearchOutdated = trackIndex !== position.trackIndex || condition !== position.condition || !matches;
  position.trackIndex = trackIndex;
  const track = getTrack();
  const firstGoal = track.Segments?.find((segment) => segment.Goal !== "Fallback")?.Goal;
  document.title = `Bridle: ${track.Name}`;
  getById("agent-name").textContent = track.Name;
  getInputById("agent").value = String(trackIndex);
  getById("last-tick").textContent = `of ${formatInteger(track.End - 1)}`;
  getById("note").textContent = `${track.Note} ${summary.Note}`.trim();
  getById("note").hidden = !track.Note && !summary.Note;
  getById("shapes").hidden = !track.Extent;
  getById("panels").classList.toggle("has-shapes", Boolean(track.Extent));
  conditionInput.placeholder = firstGoal ? `Find, e.g. doing ${firstGoal}` : "Find ticks by a condition";
  selectTab(document.querySelector("section.selected")?.id ?? "goals");
  showTick(tick);
  if (isSearchOutdated) runSearch(condition);
}

/** @type {(trackIndex: number) => void} */
function selectAgent(trackIndex) {
  showAlert("");
  showTrack((trackIndex + summary.Tracks.length) % summary.Tracks.length, position.tick, position.condition);
}

/** @type {() => void} */
function followAddress() {
  const { trackIndex, tick, condition, faults } = readAddress();
  setPlaybackTimer(undefined);
  showAlert(faults.join(" "));
  showTrack(trackIndex, tick, condition);
}

/** Goes to the tick in the tick box, and reports whether the page has it. @type {() => boolean} */
function applyTypedTick() {
  const tick = parseTick(tickInput.value);
  const isValid = tick === clampTick(getTrack(), tick);
  showAlert(isValid ? "" : `There is no tick “${tickInput.value}”. ${describeTickRange(getTrack())}`);
  if (isValid) pauseAt(tick);
  return isValid;
}

/** @type {() => void} */
function handleEscape() {
  showAlert("");
  if (document.activeElement === conditionInput) runSearch("");
  if (document.activeElement === tickInput) tickInput.value = "";
  if (document.activeElement?.matches("input")) getById("track").focus();
}

/** @type {() => void} */
function focusSearch() {
  conditionInput.focus();
  conditionInput.select();
}

const showHelp = () => /** @type {HTMLDialogElement} */ (getById("help")).showModal();
/** @type {(tickCount: number) => () => void} */
const bindStep = (tickCount) => () => pauseAt(position.tick + tickCount);

/** @type {import("./keys.js").KeyBinding[]} */
const KEY_BINDINGS = [
  { label: "Space", description: "Play, or pause", actions: { " ": togglePlayback } },
  { label: "← →", description: "Step one tick", actions: { ArrowLeft: bindStep(-1), ArrowRight: bindStep(1) } },
  { label: "Shift ← →", description: "Jump to a change of goal", actions: { "Shift+ArrowLeft": goToPreviousGoalChange, "Shift+ArrowRight": goToNextGoalChange } },
  { label: "PgUp PgDn", description: "Step a hundred ticks", actions: { PageUp: bindStep(-100), PageDown: bindStep(100) } },
  { label: "Home End", description: "Go to the start, or to the end", actions: { Home: bindStep(-Infinity), End: bindStep(Infinity) } },
  { label: "@", description: "Type a tick to go to", actions: { "@": () => tickInput.focus() } },
  { label: "/", description: "Type a condition to find", actions: { "/": focusSearch } },
  { label: ", .", description: "Go to the previous, or the next match", actions: { ",": () => goToMatch(false), ".": () => goToMatch(true) } },
  { label: "− +", description: "Slower, faster", actions: { "-": () => changeSpeed(-1), "+": () => changeSpeed(1), "=": () => changeSpeed(1) } },
  { label: "[ ]", description: "Watch another agent", actions: { "[": () => selectAgent(position.trackIndex - 1), "]": () => selectAgent(position.trackIndex + 1) } },
  { label: "↑ ↓", description: "Pick a row; Enter opens it", actions: { ArrowUp: () => moveRowFocus(-1), ArrowDown: () => moveRowFocus(1) } },
  { label: "Esc", description: "Clear the box, or close a message", actions: { Escape: handleEscape } },
  { label: "?", description: "Show this help", actions: { "?": showHelp, F1: showHelp } },
];

/** @type {() => void} */
function connectControls() {
  const clickHandlers = {
    play: togglePlayback,
    "step-back": bindStep(-1),
    "step-forward": bindStep(1),
    "previous-goal": goToPreviousGoalChange,
    "next-goal": goToNextGoalChange,
    "previous-match": () => submitSearch(false),
    "next-match": () => submitSearch(true),
    "show-help": showHelp,
    "dismiss-alert": () => {
      showAlert("");
      getById("track").focus();
    },
  };
  for (const [id, handler] of Object.entries(clickHandlers)) getById(id).addEventListener("click", handler);
  updateChildren(getById("speed"), SPEEDS.map((speed) => describeElement("option", { value: String(speed) }, `${speed} ${speed === 1 ? "tick" : "ticks"}/s`)));
  getInputById("speed").value = String(DEFAULT_SPEED);
  updateChildren(getById("agent"), summary.Tracks.map((track, i) => describeElement("option", { value: String(i) }, track.Name)));
  getById("agent").hidden = summary.Tracks.length === 1;
  getById("agent-name").hidden = summary.Tracks.length > 1;
  getById("agent").addEventListener("change", () => selectAgent(Number(getInputById("agent").value)));

  let isTickEdited = false;
  tickInput.addEventListener("focus", () => tickInput.select());
  tickInput.addEventListener("input", () => {
    isTickEdited = true;
  });
  // A phone's numeric keyboard may have no Enter, so leaving the box also applies it.
  tickInput.addEventListener("blur", () => {
    if (isTickEdited && tickInput.value) applyTypedTick();
    isTickEdited = false;
    tickInput.value = String(position.tick);
  });
  getById("position").addEventListener("submit", (event) => {
    event.preventDefault();
    if (applyTypedTick()) getById("track").focus();
  });
  conditionInput.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    submitSearch(!event.shiftKey);
  });
  // The address can lag behind the position, so a link is followed even if its fragment is the current one.
  getById("panels").addEventListener("click", (event) => {
    const link = /** @type {Element} */ (event.target).closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.hash);
    followAddress();
  });
  window.addEventListener("hashchange", followAddress);
  new ResizeObserver(() => drawTimeline(getTrack(), matches ?? [])).observe(getById("bar"));
}

for (const [name, colour] of Object.entries(summary.Colours)) document.documentElement.style.setProperty(`--${name}`, colour);
createPanels();
if (summary.Tracks.length === 0) {
  showAlert("The recording holds no tick.");
} else {
  createTimeline(getTrack, pauseAt);
  createMap();
  connectControls();
  bindKeys(KEY_BINDINGS);
  followAddress();
}
