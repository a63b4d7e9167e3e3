// What an op does to bytes, now or at each launch of a graph.
import type { KernelInput } from "./contents/digest.js";
import { kernelOutputs } from "./contents/kernel.js";
import type { Rope } from "./contents/rope.js";
import { literalBytes, unknownBytes } from "./contents/sources.js";
import { type Twin, twinOutputs } from "./contents/twin.js";
import type { Span } from "./memory/blocks.js";
import type { Physical } from "./memory/physical.js";
import type { Conflict } from "./ordering/access-map.js";
import type { History } from "./ordering/history.js";
import type { Timeline } from "./ordering/timeline.js";
import type { Step } from "./step.js";

/** Under this size, an input is digested faster than it is compared with the last one. */
const LEAST_REMEMBERED_BYTES = 1024;

/**
 * What work leaves in its `writes`: these very bytes, those of its one read, unknown ones, or what memtwin's kernel or a
 * twin computes. With an input that is not wholly known, the last two leave unknown bytes as well.
 */
export type Output = Rope | "copy" | "unknown" | "kernel" | Twin;

export interface Accesses {
  readonly reads: readonly Span[];
  readonly writes: readonly Span[];
}

export interface Work extends Accesses {
  readonly step: Step;
  /** Undefined if it changes no byte. */
  readonly output: Output | undefined;
}

export interface Race {
  readonly conflict: Conflict;
  /** The later op's side of it. */
  readonly span: Span;
  readonly isWrite: boolean;
}

export const NO_SPANS: readonly Span[] = [];

const ownHistory = (physical: Physical): History => physical.history;

/** Enters all that `work` touches into the histories, at the timeline's present tick. Gives its first race. */
export function noteAccesses(work: Accesses, timeline: Timeline, step: Step, historyOf = ownHistory): Race | undefined {
  let race: Race | undefined;
  for (const span of work.reads) {
    if (span.bytes === 0) continue;
    const conflict = historyOf(span.memory.physical).read(span.offset, span.offset + span.bytes, timeline, step);
    if (conflict) race ??= { conflict, span, isWrite: false };
  }
  for (const span of work.writes) {
    if (span.bytes === 0) continue;
    const conflict = historyOf(span.memory.physical).write(span.offset, span.offset + span.bytes, timeline, step);
    if (conflict) race ??= { conflict, span, isWrite: true };
  }
  return race;
}

/** The race that an access would be. It notes nothing. */
export function raceOf(span: Span, timeline: Timeline, isWrite: boolean): Race | undefined {
  const { memory, offset, bytes } = span;
  const conflict = bytes > 0 && memory.physical.history.checkHost(offset, offset + bytes, timeline, isWrite);
  return conflict ? { conflict, span, isWrite } : undefined;
}

export const hasUndefinedBytes = (span: Span): boolean => span.load().state === "undefined";

function kernelInput(span: Span): KernelInput {
  const memory = span.bytes < LEAST_REMEMBERED_BYTES ? undefined : (span.block.contents.digests ??= new Map());
  return { contents: span.load(), memory };
}

function computed({ step: { line }, reads, writes }: Work, by: "unknown" | "kernel" | Twin): Rope[] {
  const outputBytes = writes.map((span) => span.bytes);
  if (by === "unknown" || reads.some((span) => span.load().state !== "known")) return outputBytes.map(unknownBytes);
  if (by === "kernel") return kernelOutputs(reads.map(kernelInput), outputBytes, line);
  const [inputs, before] = [reads, writes].map((spans) => spans.map((span) => span.load()));
  return twinOutputs(by, inputs, before).map((data) => literalBytes(data, line));
}

export function changeBytes(work: Work): void {
  const { step, reads, writes, output } = work;
  if (output === undefined) return;
  if (typeof output === "object") writes[0].store(output, step.line);
  else if (output === "copy") writes[0].store(reads[0].load(), step.line);
  else computed(work, output).forEach((bytes, index) => writes[index].store(bytes, step.line));
}
