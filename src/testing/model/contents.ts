// The contents of memory. Every write is kept for ever, and a byte is what the last write over it says.
import { piecesOf } from "./pieces.js";
import { type Block, commonPart, endOf, type Extent, type Mapping, overlap, type Run } from "./things.js";
import { type Span, startOf, type Write } from "./things.js";

/** Bytes as a reader gets them. */
export interface Seen extends Run {
  readonly write?: Write;
  readonly mapping?: Mapping;
  /** Their last write went through another block of the same parent. */
  readonly isOverwritten?: boolean;
}

/** Cuts an extent into parts, from left to right, and gives each the last of the layers that lies over it. */
function topmost<Layer extends Extent>(layers: readonly Layer[], extent: Extent): [Extent, Layer | undefined][] {
  if (extent.bytes === 0) return [];
  const top = layers.findLast((layer) => overlap(layer, extent));
  if (!top) return [[extent, undefined]];
  const middle = commonPart(top, extent);
  const left = { start: extent.start, bytes: middle.start - extent.start };
  const right = { start: endOf(middle), bytes: endOf(extent) - endOf(middle) };
  return [...topmost(layers, left), [middle, top], ...topmost(layers, right)];
}

function slice<Each extends Run>(run: Each, from: number, bytes: number): Each {
  return { ...run, bytes, values: run.values?.subarray(from, from + bytes) };
}

/** The parts of some runs that lie within an extent, which counts from the start of the first. */
function within<Each extends Run>(runs: readonly Each[], extent: Extent): Each[] {
  const parts = [];
  let start = 0;
  for (const run of runs) {
    const common = commonPart({ start, bytes: run.bytes }, extent);
    if (common.bytes > 0) parts.push(slice(run, common.start - start, common.bytes));
    start += run.bytes;
  }
  return parts;
}

function physicalRuns(span: Span): Seen[] {
  return piecesOf(span).flatMap((piece) =>
    topmost(piece.memory.writes, piece).map(([{ start, bytes }, write]): Seen => {
      if (!write) return { bytes, state: "undefined" };
      return slice(
        { bytes, state: write.state, values: write.values, write, mapping: piece.mapping },
        start - write.start,
        bytes,
      );
    }),
  );
}

/** A `block`, and each `block` that it lies in. */
const lineageOf = (block: Block): Block[] => (block.parent ? [block, ...lineageOf(block.parent)] : []);

/**
 * The parent's bytes in `extent` as `block` sees them: undefined if not written since a block was last placed there,
 * and unknown if written through another block.
 */
function seenThrough(block: Block, runs: readonly Seen[], extent: Extent): Seen[] {
  return topmost(block.parent!.children, extent).flatMap(([{ start, bytes }, newest]) =>
    within(runs, { start: start - extent.start, bytes }).map((run): Seen => {
      const { write, mapping } = run;
      if (!write) return run;
      if (Math.max(write.line, mapping?.line ?? 0) < newest!.line) return { ...run, state: "undefined" };
      const isOthers = lineageOf(write.through).some((each) => each !== block && each.parent === block.parent);
      return isOthers && write.mapping === mapping ? { ...run, state: "unknown", isOverwritten: true } : run;
    }),
  );
}

/** The span must be mapped. */
export function load(span: Span): Seen[] {
  const extent = { start: startOf(span), bytes: span.bytes };
  return lineageOf(span.block).reduceRight((runs, block) => seenThrough(block, runs, extent), physicalRuns(span));
}

export const isKnown = (runs: readonly Run[]): boolean => runs.every(({ state }) => state === "known");
export const isReadable = (runs: readonly Seen[]): boolean =>
  runs.every(({ state, isOverwritten }) => state !== "undefined" && !isOverwritten);

/** The writes that put these runs in a span, each with the list that it belongs in. */
export function writesOf(span: Span, runs: readonly Run[], by: Pick<Write, "line" | "deed">): [Write[], Write][] {
  const writes: [Write[], Write][] = [];
  let done = 0;
  for (const piece of piecesOf(span)) {
    let { start } = piece;
    for (const { bytes, state, values } of within(runs, { start: done, bytes: piece.bytes })) {
      writes.push([
        piece.memory.writes,
        { start, bytes, state, values, through: span.block, mapping: piece.mapping, line: by.line, deed: by.deed },
      ]);
      start += bytes;
    }
    done += piece.bytes;
  }
  return writes;
}
