// Decodes what package page embeds. The capitalised types mirror the Go types of the same names.

/**
 * @typedef {{Tick: number, Goal: string, Colour: string, Marks: number}} Segment
 * @typedef {{Name: string, Type: string, Fields?: Variable[], Source?: string}} Variable
 * @typedef {{Variables: Variable[], Enums: Record<string, string[]>, Goals: Record<string, string[]>}} Schema
 * @typedef {{X: number, Y: number}} Point
 * @typedef {{Name: string, Note: string, First: number, End: number, Segments: Segment[] | null, Schemas: Schema[] | null,
 *   Extent: Point[] | null, Layers: string[] | null}} Track
 * @typedef {{Tracks: Track[], InitialTrack: number, InitialTick: number, Note: string, ChunkTicks: number,
 *   Headings: {Title: string, Question: string}[], TimelineMarks: {Marks: number, Name: string, Colour: string}[],
 *   Colours: Record<string, string>, DefaultLayerName: string, ShapeFillOpacity: number}} Summary
 * @typedef {{Mark: string, Goal: number, Colours: {Mark: string, Label: string, Value: string, Detail: string}}} RowStyle
 * @typedef {{Kind: number, Text: string, Value: string}} Line
 * @typedef {RowStyle & {Label: string, Note: string, Value: string, Detail: string, RuleID: string, ArrivalTick: string, Lines: Line[]}} Row
 * @typedef {{point?: number[], line?: number[], circle?: number[], polygon?: number[], at?: number[],
 *   color?: string, label?: string, layer?: string, fill?: boolean}} Shape
 * @typedef {{shapes: Shape[], y_down: boolean}} Background
 * @typedef {{Panels: (number[] | string)[], Time?: number, Shapes?: Shape[], Background?: string}} EncodedTick
 * @typedef {{Texts: string[], Styles: RowStyle[], Rows: number[][], Ticks: EncodedTick[]}} Chunk
 * @typedef {{panels: (Row[] | string)[], time?: number, shapes: Shape[], background?: Background}} TickContent
 */

/** @type {Summary} */
export const summary = JSON.parse(document.getElementById("summary")?.textContent ?? "");

const MAX_CACHED_ELEMENTS = 6;
/** @type {Map<string, Promise<any>>} */
const elementCache = new Map();

/** Decompresses the JSON in the element with the given ID. @type {(id: string) => Promise<any>} */
export function decodeElement(id) {
  const text = atob(document.getElementById(id)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** decodeElement with a cache of the most recently used results. @type {(id: string) => Promise<any>} */
function loadElement(id) {
  const content = elementCache.get(id) ?? decodeElement(id);
  elementCache.delete(id);
  elementCache.set(id, content);
  if (elementCache.size > MAX_CACHED_ELEMENTS) elementCache.delete([...elementCache.keys()][0]);
  return content;
}

/** @type {(chunk: Chunk, rowIndex: number) => Row} */
function decodeRow(chunk, rowIndex) {
  const [styleIndex, ...deltas] = chunk.Rows[rowIndex];
  let textIndex = 0;
  const [Label, Note, Value, Detail, RuleID, ArrivalTick, ...lineTexts] = deltas.map((delta) => {
    textIndex += delta;
    return chunk.Texts[textIndex];
  });
  const Lines = [];
  for (let i = 0; i < lineTexts.length; i += 3) Lines.push({ Kind: Number(lineTexts[i]), Text: lineTexts[i + 1], Value: lineTexts[i + 2] });
  return { ...chunk.Styles[styleIndex], Label, Note, Value, Detail, RuleID, ArrivalTick, Lines };
}

/** @type {(trackIndex: number, tick: number) => Promise<TickContent>} */
export async function loadTick(trackIndex, tick) {
  const offset = tick - summary.Tracks[trackIndex].First;
  /** @type {Chunk} */
  const chunk = await loadElement(`chunk-${trackIndex}-${Math.floor(offset / summary.ChunkTicks)}`);
  const encoded = chunk.Ticks[offset % summary.ChunkTicks];
  return {
    panels: encoded.Panels.map((panel) => (typeof panel === "string" ? panel : panel.map((rowIndex) => decodeRow(chunk, rowIndex)))),
    time: encoded.Time,
    shapes: encoded.Shapes ?? [],
    background: encoded.Background ? await loadElement(encoded.Background) : undefined,
  };
}

/** @type {(value: number) => string} */
export const formatInteger = (value) => value.toLocaleString("en");

/** Parses a tick, which may have thousands separators. The result is NaN for any other text. @type {(text: string) => number} */
export const parseTick = (text) => (/^\s*(\d+|\d{1,3}([, ]\d{3})+)\s*$/.test(text) ? Number(text.replace(/\D/g, "")) : NaN);

/** @type {(track: Track, tick: number) => number} */
export const clampTick = (track, tick) => Math.min(Math.max(tick, track.First), track.End - 1);

/** @type {(track: Track) => string} */
export const describeTickRange = (track) => `This page has ticks ${formatInteger(track.First)} to ${formatInteger(track.End - 1)}.`;
