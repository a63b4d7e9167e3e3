// `alloc` and `view`.
import { InputError, printable, quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { unknownBytes } from "../contents/sources.js";
import { Fault } from "../findings.js";
import { advice } from "../fixes.js";
import { Block, GraphBlock } from "../memory/blocks.js";
import { AS_ALLOCATION, AS_NOTHING } from "../ordering/legacy-rule.js";
import type { State } from "../state.js";
import { NO_SPANS } from "../work.js";
import { bindBlock, lookUp, partOf, requireLive, requireUnusedName } from "./buffers.js";
import { countBytes, newMemory } from "./capacity.js";
import { forbidUnsafeCall, requireUsableStream } from "./capture-rules.js";
import { queueOf } from "./nodes.js";
import type { Rule } from "./rule.js";

/** Warns if an op names a stream for memory that is not `async`, since its author expects stream order. */
export function warnOfIgnoredStream(
  state: State,
  { op, step, subject, stream }: CommandOf<"alloc"> | CommandOf<"free">,
): void {
  if (op.stream === undefined || stream) return;
  const what = subject.arena
    ? "a lease"
    : subject.created.op.op === "block"
      ? "a block"
      : `${subject.memory.kind} memory`;
  const message = `${quote(subject.name)} is ${what}, so this ${op.op} is not ordered on ${quote(op.stream)}`;
  const fix = `For memory that comes and goes in stream order, allocate it with "kind":"async". Else leave out "stream".`;
  state.warn(new Fault("ignored-stream", message, advice("async-memory", fix), [subject.created]), step);
}

export const alloc: Rule<"alloc"> = {
  resolve(state, op, step) {
    const { id, bytes, kind = "device" } = op;
    const stream = queueOf(state, op);
    const context = state.context(op.context);
    requireUnusedName(state, id);
    if (op.dangling !== undefined) {
      const message = `${printable(op.dangling)} is an address of this device that no live buffer holds`;
      throw new Fault("use-after-free", message, "Keep the buffer for as long as its address is in use.");
    }
    if (op.address !== undefined && (!op.foreign || op.skew)) {
      throw new InputError(`An "address" goes with "foreign", and takes the place of "skew".`);
    }
    if (kind !== "async") {
      if (kind !== "host" && !op.foreign) forbidUnsafeCall(state, op, `allocating ${kind} memory`);
      const memory = newMemory(state, op, kind, context);
      return new CommandOf("alloc", step, new Block(id, memory, memory.origin, bytes, step));
    }
    requireUsableStream(state, stream);
    const isCaptured = state.captures.has(stream);
    if (!isCaptured) forbidUnsafeCall(state, op, "allocating async memory on a stream that does not capture");
    const memory = newMemory(state, op, kind, stream.context, isCaptured);
    const block = new (isCaptured ? GraphBlock : Block)(id, memory, 0, bytes, step);
    const contents = op.unknown ? unknownBytes(bytes) : block.load();
    const command = new CommandOf("alloc", step, block).on(stream).touching(NO_SPANS, [block], contents);
    command.legacyWaits = bytes > 0 ? AS_ALLOCATION : AS_NOTHING;
    return command;
  },
  commit(state, command) {
    const { subject: block, capture, step, op } = command;
    warnOfIgnoredStream(state, command);
    countBytes(state, block, step);
    // When a plan runs on a GPU the original address is gone, and each wrapper gets separate bytes. So values are kept
    // only with no executor, or when a Device supplies the real pointer.
    if (op.address !== undefined) state.foreignSpace.join(block, !state.executor || command.payload !== undefined);
    else if (op.foreign || op.unknown) block.store(unknownBytes(block.bytes), step);
    bindBlock(state, block);
    capture?.addLocal(block as GraphBlock);
  },
};

export const view: Rule<"view"> = {
  resolve(state, op, step) {
    requireUnusedName(state, op.id);
    const whole = lookUp(state, op.of);
    requireLive(whole);
    const span = partOf(whole, op.offset, op.bytes);
    return new CommandOf("view", step, span.part(0, span.bytes, op.id));
  },
  commit: (state, { subject }) => state.buffers.set(subject.name, subject),
};
