// Handles the field `unwritten`, which lists the parts of a call's outputs that the call did not write. A saved plan
// needs it, having no twins to run.
import { bufferOf, type BufferRange } from "../../plan/fields.js";
import type { Op } from "../../plan/op-table.js";
import { entryOf, InputError, quote } from "../../support/index.js";
import { MAX_WRITTEN_RUNS } from "../limits.js";
import type { Span } from "../memory/blocks.js";
import { PlacedBlock } from "../memory/placed-blocks.js";
import type { Step } from "../step.js";
import { type Patch, writtenRuns } from "./patches.js";

interface Writer {
  readonly step: Step;
  readonly writes: readonly Span[];
  readonly output: unknown;
}

/**
 * Unwritten ranges, by the name of their block. View names will not do: those of a graph's scratch memory are gone by
 * the time of a launch.
 */
class Holes {
  /** Sorted and disjoint. */
  private readonly byBlock = new Map<string, [start: number, end: number][]>();

  constructor(ranges: readonly BufferRange[]) {
    const bounds = ranges.map((range) => {
      const { offset = 0, bytes = Infinity } = typeof range === "string" ? {} : range;
      return { name: bufferOf(range), start: offset, end: offset + bytes };
    });
    for (const { name, start, end } of bounds.sort((one, other) => one.start - other.start)) {
      const holes = entryOf(this.byBlock, name, () => []);
      const last = holes.at(-1);
      if (last && last[1] >= start) last[1] = Math.max(last[1], end);
      else if (start < end) holes.push([start, end]);
    }
  }

  /** The parts of these spans that lie in no hole. */
  around(spans: readonly Span[]): Span[] {
    return spans.flatMap((span) => (span.isGuess ? span : this.partsOf(span)));
  }

  private partsOf(span: Span): Span[] {
    const holes = this.byBlock.get(span.block.name) ?? [];
    const first = span.offset - span.block.offset;
    const end = first + span.bytes;
    let next = 0;
    for (let past = holes.length; next < past;) {
      const middle = (next + past) >>> 1;
      if (holes[middle][1] <= first) next = middle + 1;
      else past = middle;
    }
    const parts: Span[] = [];
    for (let start = first; start < end; next++) {
      const [from, to] = holes[next] ?? [end, end];
      if (start < from) parts.push(span.part(start - first, Math.min(from, end) - start));
      start = to;
    }
    return parts;
  }
}

/** For each op with `unwritten`: the holes in the writes of each of its calls, by that call's line. */
const stated = new WeakMap<Op, Map<number, Holes>>();
/** For each twin, the parts of its outputs that its latest run did not write, where a finding could depend on that. */
const leftByTwins = new WeakMap<object, readonly Span[]>();

const callsAmong = (work: readonly Writer[]): Writer[] => work.filter(({ step }) => step.op.op === "call");

/** Validates the `unwritten` of an op that is about to do `work`, and saves it for `writtenParts`. */
export function takeUnwritten(op: Op<"call" | "launch">, work: readonly Writer[]): void {
  const { unwritten = [], unwrittenBy = unwritten.map(() => 0) } = op as Op<"launch">;
  const calls = callsAmong(work);
  const byCall = new Map<number, BufferRange[]>();
  unwritten.forEach((range, index) => entryOf(byCall, unwrittenBy[index], () => []).push(range));
  const holes = new Map<number, Holes>();
  for (const [number, ranges] of byCall) {
    const names = new Set(calls[number]?.writes.map(({ block }) => block.name));
    const stray = ranges.map(bufferOf).find((name) => !names.has(name));
    if (stray !== undefined) {
      const call = op.op === "call" ? "this call" : `call ${number} of the graph`;
      throw new InputError(
        `"unwritten" names ${quote(stray)}, which ${call} does not write. For a view, name the buffer that it is a view of.`,
      );
    }
    holes.set(calls[number].step.line, new Holes(ranges));
  }
  stated.set(op, holes);
}

/** A call's writes, less the ranges in its own `unwritten` and in that of the launch that runs it. */
export function writtenParts(writes: readonly Span[], { op, line, launch }: Step): readonly Span[] {
  if (op.op !== "call") return writes;
  const own = op.unwritten && stated.get(op)!.values().next().value;
  const rest = own?.around(writes) ?? writes;
  return (launch && stated.get(launch.op)?.get(line)?.around(rest)) ?? rest;
}

const rangeOf = ({ block, offset, bytes }: Span): BufferRange => ({
  of: block.name,
  offset: offset - block.offset,
  bytes,
});

/** Whether it matters to any finding if these bytes are written or not. */
function mattersToFindings(span: Span): boolean {
  const { block } = span;
  if (block.tenancy || (block instanceof PlacedBlock && block.parent.tenancy!.hasPrivateBlocks)) return true;
  return span.load().state === "undefined";
}

/** Call this after applying the patches. A twin that did not run has no patches, and counts as writing everything. */
export function noteTwinWrites(twin: object, writes: readonly Span[], patches: readonly Patch[] | undefined): void {
  if (!patches || !writes.some(mattersToFindings)) return void leftByTwins.delete(twin);
  const written: Span[] = [];
  for (const patch of patches) {
    if (written.length >= MAX_WRITTEN_RUNS) written.push(patch.span);
    else for (const [start, end] of writtenRuns(patch)) written.push(patch.span.part(start, end - start));
  }
  leftByTwins.set(twin, new Holes(written.map(rangeOf)).around(writes).filter(mattersToFindings));
}

/** Sets `unwritten` on the op whose work has just run, before the Device saves that op in its plan. */
export function stateUnwritten({ op }: Step, work: readonly Writer[]): void {
  const left = callsAmong(work).map(({ output }) => leftByTwins.get(output as object) ?? []);
  const unwritten = left.flat().map(rangeOf);
  if (unwritten.length === 0) return;
  Object.assign(op, { unwritten });
  if (op.op === "launch") Object.assign(op, { unwrittenBy: left.flatMap((spans, number) => spans.map(() => number)) });
}
