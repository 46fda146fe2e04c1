// The address's fragment is "agent=NAME&tick=N&find=CONDITION", or only a tick.
import { clampTick, describeTickRange, formatInteger, parseTick, summary } from "./data.js";

/** @typedef {{trackIndex: number, tick: number, condition: string}} Address */

/** Browsers limit the rate of changes to the history. */
const MIN_WRITE_INTERVAL_MS = 350;
let lastWriteTime = -Infinity;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let pendingWrite;

/** Returns the position that the address names, or the nearest one on the page, and a sentence for each fault in it. @type {() => Address & {faults: string[]}} */
export function readAddress() {
  clearTimeout(pendingWrite);
  const fragment = location.hash.slice(1);
  const parameters = new URLSearchParams(fragment && !fragment.includes("=") ? `tick=${fragment}` : fragment);
  const faults = [...parameters.keys()].filter((key) => !["agent", "tick", "find"].includes(key)).map((key) => `The link's “${key}” is none of agent, tick and find.`);
  const name = parameters.get("agent");
  let trackIndex = name === null ? summary.InitialTrack : summary.Tracks.findIndex((track) => track.Name === name);
  if (trackIndex < 0) {
    trackIndex = summary.InitialTrack;
    faults.push(`The link's agent “${name}” is not on this page, so it shows ${summary.Tracks[trackIndex].Name}.`);
  }
  const track = summary.Tracks[trackIndex];
  const tickText = parameters.get("tick");
  const requestedTick = tickText === null ? NaN : parseTick(tickText);
  const tick = clampTick(track, Number.isNaN(requestedTick) ? summary.InitialTick : requestedTick);
  if (tickText !== null && tick !== requestedTick) {
    faults.push(`The link's tick “${tickText}” is not on this page, so it shows tick ${formatInteger(tick)}. ${describeTickRange(track)}`);
  }
  return { trackIndex, tick, condition: parameters.get("find") ?? "", faults };
}

/** @type {(address: Address) => string} */
export function formatFragment({ trackIndex, tick, condition }) {
  const parameters = new URLSearchParams({ agent: summary.Tracks[trackIndex].Name, tick: String(tick) });
  if (condition) parameters.set("find", condition);
  return `#${parameters}`;
}

/** Replaces the address now, or as soon as the rate limit allows. @type {(address: Address) => void} */
export function writeAddress(address) {
  const fragment = formatFragment(address);
  const previousFragment = location.hash;
  const write = () => {
    if (location.hash !== previousFragment) return; // the user has navigated, and "hashchange" follows
    lastWriteTime = performance.now();
    history.replaceState(null, "", fragment);
  };
  clearTimeout(pendingWrite);
  const delay = lastWriteTime + MIN_WRITE_INTERVAL_MS - performance.now();
  if (delay > 0) pendingWrite = setTimeout(write, delay);
  else write();
}
