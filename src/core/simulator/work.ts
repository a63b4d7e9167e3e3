// What an op does to bytes, now or at each launch of a graph.
import type { Op } from "../plan/op-table.js";
import type { KernelInput } from "./contents/digest.js";
import { kernelOutputs } from "./contents/kernel.js";
import { applyPatch } from "./contents/patches.js";
import { Rope } from "./contents/rope.js";
import { literalBytes, unknownBytes } from "./contents/sources.js";
import { type SparseTwin, type Twin, twinOutputs } from "./contents/twin.js";
import { noteTwinWrites, writtenParts } from "./contents/unwritten.js";
import { Piece, type Span } from "./memory/blocks.js";
import type { Physical } from "./memory/physical.js";
import type { Conflict } from "./ordering/access-map.js";
import { History } from "./ordering/history.js";
import type { Timeline } from "./ordering/timeline.js";
import type { Step } from "./step.js";

/** Under this size, an input is digested faster than it is compared with the last one. */
const LEAST_REMEMBERED_BYTES = 1024;

/**
 * What work leaves in its `writes`: these very bytes, those of the matching read, unknown ones, or what memtwin's
 * kernel or a twin computes. With an input that is not wholly known, the last two leave unknown bytes as well.
 * "partly-unknown" is for a `call` with the field `unwritten`.
 */
export type Output = Rope | "copy" | "unknown" | "partly-unknown" | "kernel" | Twin | SparseTwin;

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
  /** The bytes that the later op accesses. */
  readonly span: Span;
  readonly isWrite: boolean;
  /** The earlier access is a guess. */
  readonly rivalIsGuess: boolean;
}

export const NO_SPANS: readonly Span[] = [];

export const isPossible = ({ span, rivalIsGuess }: Race): boolean => rivalIsGuess || span.isGuess;

/** The first of the two, unless that is only possible and would hide a certain one. */
export function graverRace(first: Race | undefined, second: Race | undefined): Race | undefined {
  return !first || (second && isPossible(first) && !isPossible(second)) ? second : first;
}

const isCertain = (span: Span): boolean => !span.isGuess;

export function certainOf({ reads, writes }: Accesses): Accesses {
  return { reads: reads.filter(isCertain), writes: writes.filter(isCertain) };
}

/** The race of a span with a certain access, or else with a guessed one. */
export function raceWith(
  span: Span,
  isWrite: boolean,
  certain: Conflict | undefined,
  guessed: Conflict | undefined,
): Race | undefined {
  const conflict = certain ?? guessed;
  return conflict && { conflict, span, isWrite, rivalIsGuess: !certain };
}

const ownHistory = (physical: Physical): History => physical.history;
const guessesOf = (history: History): History => (history.guesses ??= new History());

function noteIn(history: History, span: Span, isWrite: boolean, timeline: Timeline, step: Step): Conflict | undefined {
  const { offset, bytes, block } = span;
  if (span.isAtomic) return isWrite ? history.atomic(offset, offset + bytes, timeline, step, block) : undefined;
  if (isWrite) return history.write(offset, offset + bytes, timeline, step, block);
  return history.read(offset, offset + bytes, timeline, step, block);
}

function noteSpan(
  span: Span,
  isWrite: boolean,
  timeline: Timeline,
  step: Step,
  historyOf: typeof ownHistory,
): Race | undefined {
  const { memory, offset, bytes, isGuess } = span;
  if (bytes === 0) return undefined;
  if (memory.space)
    return span
      .pieces()
      .map((piece) => noteSpan(piece, isWrite, timeline, step, historyOf))
      .reduce(graverRace, undefined);
  // Get the history first. That settles earlier launches, whose uses of the mapping must not replace this newer one.
  const history = historyOf(memory.physical);
  if (span instanceof Piece && historyOf === ownHistory)
    (isGuess ? guessesOf(span.mapping.uses) : span.mapping.uses).read(0, 1, timeline, step);
  const withLike = noteIn(isGuess ? guessesOf(history) : history, span, isWrite, timeline, step);
  if (isGuess) return raceWith(span, isWrite, history.checkStream(offset, offset + bytes, timeline, isWrite), withLike);
  return raceWith(span, isWrite, withLike, history.guesses?.checkStream(offset, offset + bytes, timeline, isWrite));
}

/** Enters all that `work` touches into the histories, at the timeline's present tick. Gives its first race. */
export function noteAccesses(work: Accesses, timeline: Timeline, step: Step, historyOf = ownHistory): Race | undefined {
  let first: Race | undefined;
  for (const span of work.reads) first = graverRace(first, noteSpan(span, false, timeline, step, historyOf));
  for (const span of work.writes) first = graverRace(first, noteSpan(span, true, timeline, step, historyOf));
  return first;
}

/** The race that this access would have, if any. The access is not noted. */
export function raceOf(span: Span, timeline: Timeline, isWrite: boolean): Race | undefined {
  const { memory, offset, bytes } = span;
  if (bytes === 0) return undefined;
  if (memory.space)
    return span
      .pieces()
      .map((piece) => raceOf(piece, timeline, isWrite))
      .reduce(graverRace, undefined);
  const { history } = memory.physical;
  const conflict = span.isAtomic
    ? history.checkAtomic(offset, offset + bytes, timeline)
    : history.checkHost(offset, offset + bytes, timeline, isWrite);
  return raceWith(span, isWrite, conflict, history.guesses?.checkHost(offset, offset + bytes, timeline, isWrite));
}

/** Always false for a guess, which may not read the bytes at all. */
export const hasUndefinedBytes = (span: Span): boolean => !span.isGuess && span.load().state === "undefined";

function kernelInput(span: Span): KernelInput {
  const memory = span.bytes < LEAST_REMEMBERED_BYTES ? undefined : (span.block.contents.digests ??= new Map());
  return { contents: span.load(), memory };
}

function computed({ step: { line }, reads, writes }: Work, by: "kernel" | Twin): Rope[] {
  const outputBytes = writes.map((span) => span.bytes);
  if (reads.some((span) => span.load().state !== "known")) return outputBytes.map(unknownBytes);
  if (by === "kernel") return kernelOutputs(reads.map(kernelInput), outputBytes, line);
  const [inputs, before] = [reads, writes].map((spans) => spans.map((span) => span.load()));
  return twinOutputs(by, inputs, before).map((data) => literalBytes(data, line));
}

export const isSparseTwin = (output: Output | undefined): output is SparseTwin =>
  typeof output === "object" && !(output instanceof Rope);

function runSparseTwin({ writes }: Work, twin: SparseTwin, step: Step): void {
  const patches = twin.run();
  for (const patch of patches ?? []) applyPatch(patch, step);
  if (twin.isRecorded) noteTwinWrites(twin, writes.filter(isCertain), patches);
  for (const span of writes) if (!patches || span.isGuess) span.store(unknownBytes(span.bytes), step);
}

/** `step` says which launch it is, for a node of a graph. */
export function changeBytes(work: Work, step = work.step): void {
  const { reads, writes, output } = work;
  if (output === undefined) return;
  if (output instanceof Rope) for (const span of writes) span.store(output, step);
  else if (typeof output === "object") runSparseTwin(work, output, step);
  else if (output === "copy" && !(work.step.op as Op<"copy">).unknown)
    for (let row = 0; row < reads.length; row++) writes[row].store(reads[row].load(), step);
  else if (output === "copy" || output === "unknown" || output === "partly-unknown")
    for (const span of writtenParts(writes, step)) span.store(unknownBytes(span.bytes), step);
  else computed(work, output).forEach((bytes, index) => writes[index].store(bytes, step));
}
