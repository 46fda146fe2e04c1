// Formatting of values as text.

/** @import { Robot, Status } from "./types.d.ts" */

/** @type {Record<Status, string>} */
export const STATUS_LABELS = {
  alert: "Alert",
  stale: "No data",
  silent: "Silent",
  stuck: "Stuck",
  held: "Halted",
  idle: "Idle",
  waiting: "Waiting",
  working: "Working",
};

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Returns M:SS or H:MM:SS.
 * @param {number} milliseconds
 */
export function formatDuration(milliseconds) {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const padTwoDigits = (/** @type {number} */ value) => String(Math.floor(value) % 60).padStart(2, "0");
  const start = seconds < 3600 ? Math.floor(seconds / 60) : `${Math.floor(seconds / 3600)}:${padTwoDigits(seconds / 60)}`;
  return `${start}:${padTwoDigits(seconds)}`;
}

const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const dateFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/**
 * Returns the local time of day, after the date unless that is today.
 * @param {number | string} time
 */
export function formatTime(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? "" : `${dateFormat.format(date)} `) + timeFormat.format(date);
}

/**
 * Lists the first maxCount names, and counts the others.
 * @param {string[]} names
 * @param {number} maxCount
 */
export function formatNames(names, maxCount) {
  const listed = names.slice(0, maxCount).join(", ");
  return names.length > maxCount ? `${listed} and ${(names.length - maxCount).toLocaleString("en")} more` : listed;
}

/** @param {string} issuer */
export function formatIssuer(issuer) {
  return issuer || "(unnamed)";
}

/** @param {Robot} robot */
export function formatActivity(robot) {
  return robot.reason || `${robot.goal} · ${robot.action}`;
}

/**
 * Returns the form in which texts are compared by searches and completions.
 * @param {string} text
 */
export function normaliseText(text) {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
}
