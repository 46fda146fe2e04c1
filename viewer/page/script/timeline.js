import { clampTick, formatInteger, summary } from "./data.js";
import { describeElement, getById, prepareCanvas, preventFling, updateChildren } from "./dom.js";

/** @type {Record<string, string>} */
const MARK_SYMBOLS = { order: "▼", "new policy": "◆", refusal: "×", failure: "○" };
// The positions of the timeline's strips, in CSS pixels from its top.
const MARKS_Y = 7;
const BAR_Y = 17;
const BAR_HEIGHT = 20;
const MATCHES_Y = 40;

/** Returns the segments on which the main goal changes, and the first. @type {(track: import("./data.js").Track) => import("./data.js").Segment[]} */
export const listGoalChanges = (track) => (track.Segments ?? []).filter((segment, i, all) => i === 0 || segment.Goal !== all[i - 1].Goal);

/** @type {(track: import("./data.js").Track, matches: import("./search.js").TickRange[]) => void} */
export function drawTimeline(track, matches) {
  const canvas = /** @type {HTMLCanvasElement} */ (getById("bar"));
  const context = prepareCanvas(canvas, "600 11px");
  const width = canvas.clientWidth;
  /** @type {(tick?: number) => number} */
  const convertToX = (tick) => (width * ((tick ?? track.End) - track.First)) / (track.End - track.First);
  context.save();
  context.roundRect(0, BAR_Y, width, BAR_HEIGHT, 4);
  context.clip();
  listGoalChanges(track).forEach((segment, i, all) => {
    const x = convertToX(segment.Tick);
    const length = convertToX(all[i + 1]?.Tick) - x;
    context.fillStyle = segment.Colour;
    context.fillRect(x, BAR_Y, length + 1, BAR_HEIGHT);
    context.fillStyle = summary.Colours.background;
    if (length > 16 && context.measureText(segment.Goal).width + 10 < length) context.fillText(segment.Goal, x + length / 2, BAR_Y + BAR_HEIGHT / 2 + 1);
  });
  context.restore();
  for (const kind of summary.TimelineMarks) {
    let nextFreeX = -Infinity;
    context.fillStyle = kind.Colour;
    track.Segments?.forEach((segment, i, all) => {
      if (!(segment.Marks & kind.Marks)) return;
      const x = convertToX(segment.Tick);
      context.fillRect(x, BAR_Y - 4, Math.max(convertToX(all[i + 1]?.Tick) - x, 1), 2);
      if (x < nextFreeX || all[i - 1]?.Marks & kind.Marks) return;
      context.fillText(MARK_SYMBOLS[kind.Name], Math.min(Math.max(convertToX(segment.Tick + 0.5), 5), width - 5), MARKS_Y);
      nextFreeX = x + 10;
    });
  }
  context.fillStyle = summary.Colours.accent;
  for (const { from, to } of matches) context.fillRect(convertToX(from), MATCHES_Y, Math.max(convertToX(to + 1) - convertToX(from), 2), 4);
}

/** @type {(track: import("./data.js").Track, tick: number) => void} */
export function movePlayhead(track, tick) {
  getById("playhead").style.left = `${(100 * (tick - track.First + 0.5)) / (track.End - track.First)}%`;
  Object.assign(getById("track"), { ariaValueMin: track.First, ariaValueMax: track.End - 1, ariaValueNow: tick });
}

/** @type {(getTrack: () => import("./data.js").Track, seek: (tick: number) => void) => void} */
export function createTimeline(getTrack, seek) {
  const element = getById("track");
  /** @type {(event: PointerEvent) => number} */
  const findTick = (event) => {
    const track = getTrack();
    const fraction = (event.clientX - element.getBoundingClientRect().left) / element.clientWidth;
    return clampTick(track, Math.floor(track.First + (track.End - track.First) * fraction));
  };
  preventFling(element);
  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    seek(findTick(event));
  });
  element.addEventListener("pointermove", (event) => {
    const tick = findTick(event);
    element.title = `${getTrack().Segments?.findLast((segment) => segment.Tick <= tick)?.Goal} at ${formatInteger(tick)}`;
    if (element.hasPointerCapture(event.pointerId)) seek(tick);
  });
  const legend = summary.TimelineMarks.toReversed().flatMap((kind) => [
    describeElement("b", { style: `color: ${kind.Colour}` }, MARK_SYMBOLS[kind.Name]),
    describeElement("span", {}, kind.Name),
  ]);
  updateChildren(getById("legend"), legend);
}
