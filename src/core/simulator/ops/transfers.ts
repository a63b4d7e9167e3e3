// `fill` and `copy`.
import type { Op } from "../../plan/op-table.js";
import { count, InputError, quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { filledBytes, unknownBytes } from "../contents/sources.js";
import { Fault } from "../findings.js";
import { advice } from "../fixes.js";
import { isOnHost, sharedBytes, type Span } from "../memory/blocks.js";
import { AS_NOTHING } from "../ordering/legacy-rule.js";
import { type Accesses, NO_SPANS } from "../work.js";
import { requireStartOn } from "./alignment.js";
import { liveBuffer, lookUp, requireLive, requireUsable } from "./buffers.js";
import { forbidBlockingCall } from "./capture-rules.js";
import { queueOf } from "./nodes.js";
import { requireContextOf, requireDeviceAccess, requirePages } from "./reach.js";
import { bytesInBoth, extentIn, hasGaps, rowsIn } from "./rows.js";
import type { Rule } from "./rule.js";

function requireWholeValues(op: Op<"fill">, to: Span, width: number): void {
  const rowBytes = op.rows === undefined || to.bytes === 0 ? to.bytes : op.bytes!;
  if (rowBytes % width !== 0) {
    const message = `a fill of width ${width} covers ${count(rowBytes, "byte")} of ${quote(to.name)}`;
    throw new Fault(
      "misaligned",
      message,
      advice("align", `Fill a multiple of ${width} bytes, or use a smaller "width".`),
    );
  }
  if (!hasGaps(op, op.pitch) || op.pitch! % width === 0) return;
  const message = `a fill of width ${width} has rows ${count(op.pitch!, "byte")} apart in ${quote(to.name)}`;
  throw new Fault(
    "misaligned",
    message,
    advice("align", `Make the pitch a multiple of ${width}, or use a smaller "width".`),
  );
}

export const fill: Rule<"fill"> = {
  resolve(state, op, step) {
    const stream = queueOf(state, op);
    const to = extentIn(liveBuffer(state, op.to, stream), op.offset, op, op.pitch);
    const width = op.width ?? 1;
    requireStartOn(to, width);
    if (width > 1) requireWholeValues(op, to, width);
    if (to.memory.space) requirePages(stream, { reads: NO_SPANS, writes: [to] });
    requireDeviceAccess(stream, to);
    requireContextOf(stream, to);
    const rows = hasGaps(op, op.pitch) ? rowsIn(to, op, op.pitch) : [to];
    const command = new CommandOf("fill", step, to).on(stream);
    if (to.bytes === 0) command.legacyWaits = AS_NOTHING;
    // Unknown bytes join their neighbours, so a million small fills leave one leaf.
    const { bytes } = rows[0];
    const filled =
      state.options.values === "none" ? unknownBytes(bytes) : filledBytes(bytes, op.value, width, step.line);
    return command.touching(NO_SPANS, rows, filled);
  },
};

function requireEqualEnds(from: Span, to: Span): void {
  if (from.bytes === to.bytes) return;
  throw new Fault(
    "size-mismatch",
    `a copy takes ${count(from.bytes, "byte")} of ${quote(from.name)} to ${count(to.bytes, "byte")} of ${quote(to.name)}`,
    { kind: "match-lengths" },
    [from.block.created, to.block.created],
  );
}

function requireApart(from: Span, to: Span, { reads, writes }: Accesses): void {
  const isVirtual = from.memory.space !== undefined && to.memory.space !== undefined;
  let shared = sharedBytes(from, to);
  if (isVirtual) shared = bytesInBoth(reads, writes);
  else if (shared > 0 && reads.length > 1) shared = bytesInBoth(reads, writes);
  if (shared === 0) return;
  throw new Fault(
    "overlapping-copy",
    `the two ends of a copy share ${count(shared, "byte")} of ${isVirtual ? "the pages under " : ""}${quote(from.block.name)}`,
    "CUDA does not say which bytes arrive. Copy through a second buffer.",
    [from.block.created],
    [to.block.created],
  );
}

export const copy: Rule<"copy"> = {
  resolve(state, op, step) {
    const stream = queueOf(state, op);
    const source = lookUp(state, op.from, stream);
    const target = lookUp(state, op.to, stream);
    if (op.staged && (source.memory.kind !== "host" || isOnHost(target.memory.kind))) {
      for (const end of [source, target]) requireLive(end);
      throw new InputError(`A "staged" copy goes from "host" memory to memory that is not on the host.`);
    }
    requireUsable(state, source, stream);
    requireUsable(state, target, stream);
    const from = extentIn(source, op.fromOffset, op, op.fromPitch);
    const to = extentIn(target, op.toOffset, op, op.toPitch);
    const command = new CommandOf("copy", step, undefined).on(stream);
    if (hasGaps(op, op.fromPitch) || hasGaps(op, op.toPitch)) {
      command.touching(rowsIn(from, op, op.fromPitch), rowsIn(to, op, op.toPitch), "copy");
    } else {
      requireEqualEnds(from, to);
      command.touching([from], [to], "copy");
    }
    requireApart(from, to, command);
    if (from.memory.space || to.memory.space) requirePages(stream, { reads: [from], writes: [to] });
    if (op.staged) forbidBlockingCall(state, op, stream, "a blocking upload");
    command.isStaged = op.staged === true && to.bytes > 0;
    if (to.bytes === 0) command.legacyWaits = AS_NOTHING;
    else if (isOnHost(from.memory.kind) && isOnHost(to.memory.kind) && !state.captureOn(stream))
      command.hostWaits = stream;
    return command;
  },
};
