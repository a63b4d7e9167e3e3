// Stores what a kernel's twin wrote, and leaves the bytes between its writes as they are.
import type { Span } from "../memory/blocks.js";
import { PlacedBlock } from "../memory/placed-blocks.js";
import type { Step } from "../step.js";
import { KNOWN, type Rope, UNDEFINED, UNKNOWN } from "./rope.js";
import { literalBytes, speckledBytes } from "./sources.js";

/** With about this many leaves under a patch, one leaf for all of it is smaller, and faster to load. */
const MOST_LEAVES = 16;
const HOLDS = { known: KNOWN, unknown: UNKNOWN, undefined: UNDEFINED };

/** New bytes for a span of a few KiB at most, so that no small leaf keeps a large array alive. */
export interface Patch {
  readonly span: Span;
  /** The array is kept, not copied. */
  readonly data: Uint8Array;
  /** For each element, 1 if it was written and else 0. Without it, all were. */
  readonly written: Uint8Array | undefined;
}

/** The written bytes, as offsets in the span. It stops once it has more than `most` runs. */
export function writtenRuns({ data, written }: Patch, most = Infinity): [start: number, end: number][] {
  if (!written) return [[0, data.length]];
  const elementBytes = data.length / written.length;
  const runs: [number, number][] = [];
  for (let start = written.indexOf(1), end; start >= 0 && runs.length <= most; start = written.indexOf(1, end)) {
    end = written.indexOf(0, start);
    if (end < 0) end = written.length;
    runs.push([start * elementBytes, end * elementBytes]);
  }
  return runs;
}

/** Whether storing a byte's current value again would change what another block, or the parent, sees at that byte. */
function isSeenThroughClaims({ block, offset, bytes }: Span, before: Rope): boolean {
  if (block instanceof PlacedBlock && before.state !== "known") return true;
  return (
    block.tenancy !== undefined && (block.tenancy.isNested || block.tenancy.claimsIn(offset, offset + bytes).length > 0)
  );
}

function statesOf(contents: Rope): Uint8Array {
  const states = new Uint8Array(contents.bytes);
  for (const { offset, bytes, state } of contents.spans()) states.fill(HOLDS[state], offset, offset + bytes);
  return states;
}

function merged({ data, written }: Patch, before: Rope, line: number): Rope {
  const bytes = new Uint8Array(data.length);
  before.copyTo(bytes, 0);
  const states = before.state === "known" ? undefined : statesOf(before);
  const shift = Math.log2(data.length / written!.length);
  for (let at = 0; at < data.length; at++) {
    if (written![at >> shift] === 0) continue;
    bytes[at] = data[at];
    if (states) states[at] = KNOWN;
  }
  const firstUndefined = states?.indexOf(UNDEFINED) ?? -1;
  if (!states || (firstUndefined < 0 && !states.includes(UNKNOWN))) return literalBytes(bytes, line);
  return speckledBytes(
    bytes,
    { states, origin: firstUndefined < 0 ? undefined : before.sourceAt(firstUndefined) },
    line,
  );
}

export function applyPatch(patch: Patch, step: Step): void {
  const { span, data } = patch;
  if (!patch.written) return span.store(literalBytes(data, step.line), step);
  const before = span.load();
  const isFragmented = 2 ** before.height + writtenRuns(patch, MOST_LEAVES).length > MOST_LEAVES;
  if (isFragmented && !isSeenThroughClaims(span, before)) return span.store(merged(patch, before, step.line), step);
  for (const [start, end] of writtenRuns(patch))
    span.part(start, end - start).store(literalBytes(data.slice(start, end), step.line), step);
}
