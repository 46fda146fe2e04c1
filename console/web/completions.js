// The completion of an order's text from the policy's phrases.
import { normaliseText } from "./format.js";

const MAX_COMPLETIONS = 50;
const CLOCK_DURATIONS = ["for 30 seconds", "for 10 minutes", "for 1 hour"];
const TICK_DURATIONS = ["for 100 ticks", "for 1000 ticks"];

/**
 * Returns the pattern of the texts that fill the placeholders of phrase, such as {n}.
 * @param {string} phrase
 */
function compilePhrase(phrase) {
  const literals = normaliseText(phrase).split(/\{[^}]*\}/);
  return new RegExp(`^${literals.map((literal) => literal.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("[^ {}]+")}(?= |$)`);
}

/**
 * Lists the phrases that start with text, then those that contain it. A complete phrase is also offered with durations.
 * @param {string} text
 * @param {import("./types.d.ts").Session} session
 * @param {string[]} cancellations
 */
export function listCompletions(text, { phrases, has_tick_period: hasTickPeriod }, cancellations) {
  const durations = hasTickPeriod ? CLOCK_DURATIONS : TICK_DURATIONS;
  const typed = normaliseText(text);
  const completePhrases = phrases.flatMap((phrase) => typed.match(compilePhrase(phrase)) ?? []);
  const timedPhrases = completePhrases.flatMap((phrase) => durations.map((duration) => `${phrase} ${duration}`));
  const candidates = [...new Set([...phrases, ...cancellations, ...timedPhrases])].filter((candidate) => normaliseText(candidate) !== typed);
  const getMatchIndex = (/** @type {string} */ candidate) => Math.min(1, normaliseText(candidate).indexOf(typed));
  return candidates
    .filter((candidate) => getMatchIndex(candidate) >= 0)
    .sort((a, b) => getMatchIndex(a) - getMatchIndex(b))
    .slice(0, MAX_COMPLETIONS);
}
