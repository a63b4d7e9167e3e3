// `kernel`, `call` and `callback`.
import { bufferOf, type BufferRange } from "../../plan/fields.js";
import type { Op } from "../../plan/op-table.js";
import { printable, quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { stateUnwritten, takeUnwritten } from "../contents/unwritten.js";
import { Fault } from "../findings.js";
import type { Stream } from "../handles.js";
import { AtomicSpan, isDeviceOnly, type Span } from "../memory/blocks.js";
import { GuessedSpan } from "../memory/guessed-span.js";
import { SKIPPED } from "../names.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { type Accesses, isSparseTwin } from "../work.js";
import { requireAddressOn, requireStartOn } from "./alignment.js";
import { lookUp, partOf, requireUsable } from "./buffers.js";
import { illegalInCapture, MOVE_IT_OUT } from "./capture-rules.js";
import { newDoubts, SparingGuess, warnOfDoubts, withGuesses } from "./guesses.js";
import { requireMatrices } from "./matrices.js";
import { queueOf } from "./nodes.js";
import { requireContextOf, requireDeviceAccess, requirePages } from "./reach.js";
import type { Rule } from "./rule.js";
import { giveVerdict } from "./verdicts.js";

const NO_RANGES: readonly BufferRange[] = [];

type Arguments = Omit<Op<"call">, "op">;

/** `all` has each entry of the op's lists once, in order. */
function spansOf(state: State, op: Arguments, stream: Stream): Accesses & { readonly all: readonly Span[] } {
  const { reads = NO_RANGES, writes = NO_RANGES, atomics = NO_RANGES } = op;
  const ranges = [...reads, ...writes, ...atomics];
  const all = ranges.map((range) => lookUp(state, bufferOf(range), stream));
  for (const span of all) requireUsable(state, span, stream);
  ranges.forEach((range, index) => {
    if (typeof range !== "string") all[index] = partOf(all[index], range.offset, range.bytes);
  });
  const [read, written] = [all.slice(0, reads.length), all.slice(reads.length, reads.length + writes.length)];
  if (atomics.length === 0) return { reads: read, writes: written, all };
  const both = all.slice(-atomics.length).map((span) => new AtomicSpan(span));
  return { reads: read.concat(both), writes: written.concat(both), all };
}

function argumentsOf(state: State, op: Arguments, stream: Stream): Accesses {
  const spans = spansOf(state, op, stream);
  const { all } = spans;
  if (op.gemm) requireMatrices(op, spans);
  for (const span of all) requireStartOn(span, op.align ?? 1);
  if (op.aligns) {
    // An empty buffer has no address. An empty part has one: it is how a kernel is given the start of a pool.
    const ranges = [op.reads, op.writes, op.atomics].flatMap((list) => list ?? NO_RANGES);
    const hasAddress = (index: number): boolean => all[index].bytes > 0 || typeof ranges[index] !== "string";
    op.aligns.forEach((align, index) => hasAddress(index) && requireAddressOn(all[index], align));
  }
  // To the driver a kernel's arguments are only numbers, so a graph's pages need not be there before its launch.
  if (all.some(({ memory }) => memory.space) && !state.captureOn(stream)) requirePages(stream, spans);
  for (const span of all) requireDeviceAccess(stream, span);
  for (const span of all) requireContextOf(stream, span);
  return spans;
}

export const kernel: Rule<"kernel"> = {
  resolve(state, op, step) {
    const stream = queueOf(state, op);
    const { reads, writes } = argumentsOf(state, op, stream);
    const output = state.options.values === "none" ? "unknown" : "kernel";
    return new CommandOf("kernel", step, undefined).on(stream).touching(reads, writes, output);
  },
};

/** Reports a call's verdict and skips the call. If later nodes may name it, it stays as an empty node for its edges. */
function verdictOnly(state: State, op: Op<"call">, step: Step): CommandOf<"call"> {
  giveVerdict(state, op, step);
  if (op.node === undefined) throw SKIPPED;
  return new CommandOf("call", step, undefined).on(queueOf(state, op));
}

export const call: Rule<"call"> = {
  resolve(state, op, step, payload) {
    if (op.verdict !== undefined) return verdictOnly(state, op, step);
    const stream = queueOf(state, op);
    const { reads, writes } = argumentsOf(state, op, stream);
    if (op.uncapturable !== undefined && state.openCaptures().length > 0) {
      throw illegalInCapture(printable(op.uncapturable), [], printable(op.instead ?? MOVE_IT_OUT));
    }
    const command = new CommandOf("call", step, newDoubts(op)).on(stream);
    command.touching(reads, writes, payload?.twin ?? (op.unwritten ? "partly-unknown" : "unknown"));
    if (op.unwritten) takeUnwritten(op, [command]);
    return withGuesses(state, command, payload?.sparesKnownBytes ? SparingGuess : GuessedSpan);
  },
  commit(state, command) {
    const { output, capture, step } = command;
    warnOfDoubts(state, command);
    if (isSparseTwin(output) && output.isRecorded && !capture) stateUnwritten(step, [command]);
  },
};

export const callback: Rule<"callback"> = {
  resolve(state, op, step) {
    const stream = queueOf(state, op);
    const { reads, writes, all } = spansOf(state, op, stream);
    for (const { name, memory, block } of all) {
      if (!isDeviceOnly(memory.kind)) continue;
      const message = `a callback runs on the host, and ${quote(name)} is device memory`;
      throw new Fault("not-host-accessible", message, "Copy it to pinned memory first.", [block.created]);
    }
    const command = new CommandOf("callback", step, newDoubts(op)).on(stream);
    return withGuesses(state, command.touching(reads, writes, "unknown"));
  },
  commit(state, command) {
    const { op, step } = command;
    warnOfDoubts(state, command);
    if (op.calls === undefined) return;
    const message = `a callback calls ${quote(op.calls)}, and CUDA allows no call of its own there`;
    state.report(new Fault("call-in-callback", message, "Hand that work to another thread, and return."), step);
  },
};
