import { compileCondition } from "./condition.js";
import { decodeElement, summary } from "./data.js";
import { ConditionError } from "./parser.js";

/** Both ends are included. @typedef {{from: number, to: number}} TickRange */

/**
 * Compiles source for each policy of a track. It is false under a policy that lacks its names, unless all do.
 * @type {(source: string, schemas: import("./data.js").Schema[]) => ((tick: import("./condition.js").TickValues) => boolean)[]}
 */
function compileForSchemas(source, schemas) {
  /** @type {ConditionError[]} */
  const errors = [];
  const predicates = schemas.map((schema) => {
    try {
      return compileCondition(source, schema);
    } catch (error) {
      if (!(error instanceof ConditionError) || error.isUnsupported) throw error;
      errors.push(error);
      return () => false;
    }
  });
  if (errors.length === schemas.length) throw errors[0];
  return predicates;
}

/**
 * Returns the ranges of a track on which source is true. Rejects with a ConditionError, or with the reason of signal.
 * @type {(trackIndex: number, source: string, signal: AbortSignal) => Promise<TickRange[]>}
 */
export async function findRanges(trackIndex, source, signal) {
  const track = summary.Tracks[trackIndex];
  const predicates = compileForSchemas(source, track.Schemas ?? []);
  /** @type {TickRange[]} */
  const ranges = [];
  for (let tick = track.First; tick < track.End; ) {
    /** @type {import("./condition.js").TickValues[]} */
    const chunk = await decodeElement(`values-${trackIndex}-${(tick - track.First) / summary.ChunkTicks}`);
    signal.throwIfAborted();
    for (const values of chunk) {
      if (predicates[values[0]](values)) {
        const last = ranges.at(-1);
        if (last?.to === tick - 1) last.to = tick;
        else ranges.push({ from: tick, to: tick });
      }
      tick++;
    }
  }
  return ranges;
}
