// `arena` and `reserve`, and freeing arenas and leases.
import { Extents } from "../../extents/extents.js";
import { roundedRequest } from "../../extents/rounding.js";
import { DEFAULT_ARENA_ALIGN } from "../../plan/consistency.js";
import { count, InputError, quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { Fault } from "../findings.js";
import { Arena, Block } from "../memory/blocks.js";
import type { State } from "../state.js";
import { bindBlock, requireLive, requireUnusedName } from "./buffers.js";
import { countBytes, newMemory, requireNotRefused } from "./capacity.js";
import { forbidUnsafeCall } from "./capture-rules.js";
import type { Rule } from "./rule.js";

export const arena: Rule<"arena"> = {
  resolve(state, op, step) {
    const { id, bytes, kind = "pinned", align = DEFAULT_ARENA_ALIGN, writeFirst = false } = op;
    const context = state.context(op.context);
    requireUnusedName(state, id);
    forbidUnsafeCall(state, op, "allocating an arena");
    const memory = newMemory(state, op, kind, context);
    return new CommandOf("arena", step, new Arena(memory, step, new Extents(bytes, { align }), writeFirst));
  },
  commit(state, { subject, step }) {
    countBytes(state, subject, step);
    state.liveArenas.add(subject);
    bindBlock(state, subject);
  },
};

function refusedBatch({ name, extents, created }: Arena, sizes: readonly number[]): Fault {
  const { freeBytes, largestFreeExtent } = extents.statistics();
  const total = sizes.reduce((sum, bytes) => sum + roundedRequest(bytes, extents.align), 0);
  const facts = `the batch takes ${count(total, "byte")}, and the arena ${quote(name)} has ${count(freeBytes, "byte")} free`;
  if (total > freeBytes) {
    return new Fault("out-of-memory", facts, "Free some leases first, or make the arena larger.", [created]);
  }
  return new Fault(
    "fragmented",
    `${facts}, but its largest free extent is ${count(largestFreeExtent, "byte")}`,
    "Reserve large leases first, keep short-lived ones in another arena, or make this one larger.",
    [created],
  );
}

export const reserve: Rule<"reserve"> = {
  /** Unlike other rules, this changes state: only placing the batch tells whether it fits. Nothing refuses it later. */
  resolve(state, op, step) {
    const from = state.buffers.get(op.arena);
    if (!(from instanceof Arena)) {
      throw new InputError(`${quote(op.arena)} is a buffer, not an arena. Make one with the op "arena".`);
    }
    const { ids, bytes } = op;
    for (const id of ids) requireUnusedName(state, id);
    requireLive(from);
    requireNotRefused(state, op);
    const handles = from.extents.reserve(bytes);
    if (handles === null) throw refusedBatch(from, bytes);

    const leases = new Array<Block>(ids.length);
    const offsets = new Array<number>(ids.length);
    for (let index = 0; index < ids.length; index++) {
      const offset = (offsets[index] = from.extents.offset(handles[index]));
      from.latestLease = leases[index] = new Block(
        ids[index],
        from.memory,
        offset,
        bytes[index],
        step,
        from,
        handles[index],
      );
      // An empty lease has no undefined byte to show that it was never written, so it starts as spoiled.
      leases[index].spoiled = from.writeFirst && bytes[index] === 0;
    }
    from.liveLeases += ids.length;
    const command = new CommandOf("reserve", step, leases);
    command.result = { line: step.line, offsets };
    return command;
  },
  commit(state, { subject: leases }) {
    for (const lease of leases) {
      bindBlock(state, lease);
      state.addresses.noteLease(lease);
    }
  },
};

export function endArena(state: State, ended: Arena): void {
  for (const lease of ended.draining) giveBack(state, lease, ended);
  ended.extents.dispose();
  state.liveArenas.delete(ended);
}

function giveBack(state: State, lease: Block, to: Arena): void {
  if (to.draining.size > 0) to.draining.delete(lease);
  if (!to.freed) to.extents.free(lease.lease!);
  state.options.listener?.leaseEnded(lease);
}

export function endLease(state: State, lease: Block, from: Arena, whenIdle: boolean): void {
  const { memory, offset, bytes } = lease;
  from.liveLeases--;
  const mayDrain = whenIdle && bytes > 0 && !from.freed;
  const pending = mayDrain && memory.physical.history.pending(offset, offset + bytes, state.order.host, true);
  if (!pending || pending.length === 0) return giveBack(state, lease, from);
  from.draining.add(lease);
  state.order.whenFinished(pending, () => from.freed || giveBack(state, lease, from));
}
