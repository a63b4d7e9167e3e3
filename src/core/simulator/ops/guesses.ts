// Guessed accesses: `mayRead` and `mayWrite`. What would be a finding for a certain access is at most a warning.
import { bufferOf, type BufferRange } from "../../plan/fields.js";
import type { Op } from "../../plan/op-table.js";
import type { CommandOf } from "../command.js";
import type { Rope } from "../contents/rope.js";
import { unknownBytes } from "../contents/sources.js";
import { type Doubts, Fault } from "../findings.js";
import type { Stream } from "../handles.js";
import type { Span } from "../memory/blocks.js";
import { GuessedSpan } from "../memory/guessed-span.js";
import { SKIPPED } from "../names.js";
import type { WarningKind } from "../report.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { liveBuffer, pastTheEnd } from "./buffers.js";
import { requireOwnCapture } from "./capture-rules.js";

/** A guessed write that defines its bytes, and leaves the known ones known. */
export class SparingGuess extends GuessedSpan {
  override store(_: Rope, step: Step): void {
    const { offset: first, bytes } = this;
    let contents = this.load();
    for (const { offset, bytes, state } of contents.state === "undefined" ? contents.spans() : []) {
      if (state === "undefined") contents = contents.replace(offset, unknownBytes(bytes));
    }
    // Bytes that a new block has not written are undefined to that block, whatever its parent holds.
    for (const { start, end, written } of this.block.tenancy?.claimsIn(first, first + bytes) ?? []) {
      if (!written) contents = contents.replace(start - first, unknownBytes(end - start));
    }
    super.store(contents, step);
  }
}

function doubt(doubts: Doubts, kind: WarningKind, fault: Fault): void {
  if (!doubts.has(kind)) doubts.set(kind, fault.as(kind, "", "; the access is a guess"));
}

function usableBuffer(state: State, name: string, on: Stream, doubts: Doubts): Span | undefined {
  try {
    const buffer = liveBuffer(state, name, on);
    requireOwnCapture(state, buffer, state.captureOn(on));
    return buffer;
  } catch (thrown) {
    if (thrown instanceof Fault) doubt(doubts, "possible-use-after-free", thrown);
    else if (thrown !== SKIPPED) throw thrown;
    return undefined;
  }
}

function guessedSpans(
  state: State,
  ranges: readonly BufferRange[],
  on: Stream,
  doubts: Doubts,
  Guess = GuessedSpan,
): Span[] {
  const spans: Span[] = [];
  for (const range of ranges) {
    const buffer = usableBuffer(state, bufferOf(range), on, doubts);
    if (!buffer) continue;
    const { offset = 0, bytes = buffer.bytes - offset } = typeof range === "string" ? {} : range;
    const inside = Math.min(bytes, buffer.bytes - offset);
    if (inside < bytes || inside < 0) doubt(doubts, "possible-overrun", pastTheEnd(buffer, offset, bytes));
    if (inside > 0) spans.push(new Guess(buffer.part(offset, inside)));
  }
  return spans;
}

/** Adds the op's guesses to its command's accesses, behind the certain ones. */
export function withGuesses<Name extends "call" | "callback">(
  state: State,
  command: CommandOf<Name>,
  Write = GuessedSpan,
): CommandOf<Name> {
  const doubts = command.subject as Doubts | undefined;
  if (!doubts) return command;
  const { mayRead = [], mayWrite = [] } = command.step.op as Op<"call" | "callback">;
  command.reads = command.reads.concat(guessedSpans(state, mayRead, command.stream!, doubts));
  command.writes = command.writes.concat(guessedSpans(state, mayWrite, command.stream!, doubts, Write));
  return command;
}

/** An empty set of doubts for an op with guesses, and otherwise undefined. */
export const newDoubts = (op: Op<"call" | "callback">): Doubts | undefined =>
  op.mayRead || op.mayWrite ? new Map() : undefined;

export function warnOfDoubts(state: State, { subject, step }: CommandOf<"call"> | CommandOf<"callback">): void {
  subject?.forEach((fault) => state.warn(fault, step));
}
