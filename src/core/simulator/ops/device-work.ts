// `fill`, `copy`, `kernel` and `call`.
import type { Op } from "../../plan/op-table.js";
import { count, printable, quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { filledBytes } from "../contents/sources.js";
import { Fault } from "../findings.js";
import type { Stream } from "../handles.js";
import { isDeviceOnly, isOnHost, sharedBytes, type Span } from "../memory/blocks.js";
import type { State } from "../state.js";
import { type Accesses, NO_SPANS } from "../work.js";
import { liveBuffer, lookUp, partOf, requireLive } from "./buffers.js";
import { illegalInCapture, MOVE_IT_OUT } from "./capture-rules.js";
import type { Rule } from "./rule.js";

const F32_BYTES = 4;

function requireAddressOn({ name, memory, offset, block }: Span, align: number): void {
  const excess = (memory.skew + offset) % align;
  if (excess === 0) return;
  const fix = `Pad what comes before it to a multiple of ${align}, or raise "align" where it is placed.`;
  throw new Fault("misaligned", `${quote(name)} starts ${excess} bytes past a multiple of ${align}`, fix, [
    block.created,
  ]);
}

function requireStartOn(span: Span, align: number): void {
  if (span.memory.skew > 0) return requireAddressOn(span, align);
  if (align === 1 || span.offset % align === 0) return;
  throw new Fault(
    "misaligned",
    `the bytes of ${quote(span.name)} start at ${span.offset} in their allocation, which is no multiple of ${align}`,
    `Pad what comes before them to a multiple of ${align}, or raise the arena's "align".`,
    [span.block.created],
  );
}

function requireDeviceAccess(stream: Stream, span: Span): void {
  if (span.memory.kind !== "host" || stream.context.gpu.pageableAccess) return;
  throw new Fault(
    "not-device-accessible",
    `${quote(span.name)} is pageable host memory, which the device cannot reach`,
    `Allocate it as "pinned", "registered" or "managed", or copy it to the device first.`,
    [span.block.created],
  );
}

function requireContextOf(stream: Stream, span: Span): void {
  const { context, kind } = span.memory;
  if (context === stream.context || !isDeviceOnly(kind)) return;
  throw new Fault(
    "wrong-context",
    `${quote(span.name)} belongs to the context ${quote(context.name)}, but the stream ${quote(stream.name)} to ` +
      quote(stream.context.name),
    `Use a stream of ${quote(context.name)}, or copy the buffer across first.`,
    [span.block.created],
  );
}

export const fill: Rule<"fill"> = {
  resolve(state, op, step) {
    const stream = state.stream(op.stream);
    const to = partOf(liveBuffer(state, op.to), op.offset, op.bytes);
    const width = op.width ?? 1;
    requireStartOn(to, width);
    if (width > 1 && to.bytes % width !== 0) {
      const message = `a fill of width ${width} covers ${count(to.bytes, "byte")} of ${quote(to.name)}`;
      throw new Fault("misaligned", message, `Fill a multiple of ${width} bytes, or use a smaller "width".`);
    }
    requireDeviceAccess(stream, to);
    requireContextOf(stream, to);
    const bytes = filledBytes(to.bytes, op.value, width, step.line);
    return new CommandOf("fill", step, to).on(stream).touching(NO_SPANS, [to], bytes);
  },
};

function requireMatchingEnds(from: Span, to: Span): void {
  if (from.bytes !== to.bytes) {
    throw new Fault(
      "size-mismatch",
      `a copy takes ${count(from.bytes, "byte")} of ${quote(from.name)} to ${count(to.bytes, "byte")} of ${quote(to.name)}`,
      { kind: "match-lengths" },
      [from.block.created, to.block.created],
    );
  }
  const shared = sharedBytes(from, to);
  if (shared === 0) return;
  throw new Fault(
    "overlapping-copy",
    `the two ends of a copy share ${count(shared, "byte")} of ${quote(from.block.name)}`,
    "CUDA does not say which bytes arrive. Copy through a second buffer.",
    [from.block.created],
  );
}

export const copy: Rule<"copy"> = {
  resolve(state, op, step) {
    const stream = state.stream(op.stream);
    const source = lookUp(state, op.from);
    const target = lookUp(state, op.to);
    requireLive(source);
    requireLive(target);
    const from = partOf(source, op.fromOffset, op.bytes);
    const to = partOf(target, op.toOffset, op.bytes);
    requireMatchingEnds(from, to);
    const command = new CommandOf("copy", step, undefined).on(stream).touching([from], [to], "copy");
    if (isOnHost(from.memory.kind) && isOnHost(to.memory.kind) && !state.captureOn(stream)) command.hostWaits = stream;
    return command;
  },
};

function requireMatrices([m, n, k]: readonly number[], { reads: [a, b], writes: [c] }: Accesses): void {
  for (const [{ name, bytes, block }, rows, columns] of [
    [a, m, k],
    [b, k, n],
    [c, m, n],
  ] as const) {
    if (bytes === rows * columns * F32_BYTES) continue;
    const message = `${quote(name)} has ${count(bytes / F32_BYTES, "element")}, and is used as ${rows} × ${columns}`;
    throw new Fault("size-mismatch", message, "Correct m, n and k, or pass a view.", [block.created]);
  }
  const input = [a, b].find((each) => sharedBytes(each, c) > 0);
  if (!input) return;
  const message = `the output of a gemm shares bytes with ${quote(input.name)}`;
  throw new Fault("overlapping-copy", message, "Give the product a buffer of its own.");
}

function argumentsOf(state: State, op: Omit<Op<"call">, "op">, stream: Stream): Accesses {
  const reads = op.reads?.map((name) => lookUp(state, name)) ?? NO_SPANS;
  const writes = op.writes?.map((name) => lookUp(state, name)) ?? NO_SPANS;
  const all = reads.concat(writes);
  for (const span of all) requireLive(span);
  if (op.gemm) requireMatrices(op.gemm, { reads, writes });
  for (const span of all) requireStartOn(span, op.align ?? 1);
  op.aligns?.forEach((align, index) => all[index].bytes > 0 && requireAddressOn(all[index], align));
  for (const span of all) requireDeviceAccess(stream, span);
  for (const span of all) requireContextOf(stream, span);
  return { reads, writes };
}

export const kernel: Rule<"kernel"> = {
  resolve(state, op, step) {
    const stream = state.stream(op.stream);
    const { reads, writes } = argumentsOf(state, op, stream);
    const output = state.options.values === "none" ? "unknown" : "kernel";
    return new CommandOf("kernel", step, undefined).on(stream).touching(reads, writes, output);
  },
};

export const call: Rule<"call"> = {
  resolve(state, op, step, payload) {
    const stream = state.stream(op.stream);
    const { reads, writes } = argumentsOf(state, op, stream);
    if (op.uncapturable !== undefined && state.captures.size > 0) {
      throw illegalInCapture(printable(op.uncapturable), [], printable(op.instead ?? MOVE_IT_OUT));
    }
    return new CommandOf("call", step, undefined).on(stream).touching(reads, writes, payload?.twin ?? "unknown");
  },
};
