// `free`.
import type { Op } from "../../plan/op-table.js";
import { quote } from "../../support/index.js";
import { FreedBlock } from "../buffer-names.js";
import { CommandOf } from "../command.js";
import { undefinedBytes } from "../contents/sources.js";
import { Fault } from "../findings.js";
import { type Voice, whereOf } from "../fixes.js";
import type { Stream } from "../handles.js";
import { Pages } from "../memory/address-space.js";
import { Arena, Block, GraphBlock } from "../memory/blocks.js";
import { PlacedBlock } from "../memory/placed-blocks.js";
import { AS_NOTHING } from "../ordering/legacy-rule.js";
import type { State } from "../state.js";
import { NO_SPANS } from "../work.js";
import { requireNoRivalScope } from "./access-rules.js";
import { warnOfIgnoredStream } from "./allocations.js";
import { endArena, endLease } from "./arenas.js";
import { evictTenants } from "./blocks.js";
import { endBlock, requireNotLost } from "./buffers.js";
import { uncountBytes } from "./capacity.js";
import { forbidOnCapturingStream, forbidUnsafeCall, illegalInCapture } from "./capture-rules.js";
import { freeOutput, requireAllocated } from "./graph-memory.js";
import { queueOf } from "./nodes.js";
import type { Rule } from "./rule.js";
import { releaseIfUnused, requireNothingMapped } from "./virtual-memory.js";

function blockToFree(state: State, name: string): Block {
  const binding = state.buffers.get(name);
  if (!(binding instanceof FreedBlock)) requireNotLost(binding);
  if (!(binding instanceof FreedBlock || binding instanceof Block)) {
    const owner = quote(binding.block.name);
    const message = `${quote(name)} is a view of ${owner}, and does not own its memory`;
    throw new Fault("invalid-free", message, `A view needs no free. Free ${owner} instead.`, [binding.block.created]);
  }
  if (!binding.freed || (binding instanceof PlacedBlock && binding.isOrphan)) return binding as Block;
  const { freed, created } = binding;
  const message = (voice: Voice): string => `${quote(name)} was already freed${whereOf(freed, voice)}`;
  throw new Fault("double-free", message, "Remove one of the two frees.", [freed], [created]);
}

function freeInStreamOrder(state: State, command: CommandOf<"free">, stream: Stream): void {
  const { op, subject: block } = command;
  const capture = state.captureOn(stream);
  requireAllocated(block, capture, true);
  if (!block.memory.graphLocal) forbidOnCapturingStream(state, stream, "freeing memory from before the capture");
  if (!capture) forbidUnsafeCall(state, op, "freeing async memory on a stream that does not capture");
  command.on(stream).touching(NO_SPANS, [block], undefinedBytes(block.bytes, block));
  if (block.bytes === 0) command.legacyWaits = AS_NOTHING;
  // A capture's free of another graph's memory ends nothing until it is launched.
  if (!capture || (block as GraphBlock).phase === "recorded") command.releases = block.memory;
}

function freeAtOnce(state: State, op: Op<"free">, command: CommandOf<"free">): void {
  const { subject: block } = command;
  const { memory, arena } = block;
  if (block instanceof PlacedBlock) return;
  // An arena's memory goes with the arena or with its last lease, whichever is later.
  if (arena) command.releases = arena.freed && arena.liveLeases === 1 ? memory : undefined;
  else if (block instanceof Arena) {
    forbidUnsafeCall(state, op, "freeing an arena");
    command.releases = block.liveLeases === 0 ? memory : undefined;
  } else {
    if (memory.space) requireNothingMapped(block);
    else if (memory.kind !== "host" && !memory.foreign && !(block instanceof Pages)) {
      forbidUnsafeCall(state, op, `freeing ${memory.kind} memory`);
    }
    // CUDA waits before it frees the other kinds. These are the host's own, and go at once.
    if (memory.kind === "host" || memory.kind === "registered") command.touching(NO_SPANS, [block]);
    command.releases = memory;
  }
}

export const free: Rule<"free"> = {
  resolve(state, op, step) {
    const stream = queueOf(state, op);
    const block = blockToFree(state, op.id);
    const command = new CommandOf("free", step, block);
    if (op.detached) return command;
    if (!state.openScopes.isEmpty) requireNoRivalScope(state, block, "freed");
    if (block.memory.kind === "async" && !(block instanceof PlacedBlock)) freeInStreamOrder(state, command, stream);
    else freeAtOnce(state, op, command);
    if (op.into === undefined || command.stream) return command;
    throw illegalInCapture(
      `a graph frees only what a graph allocated, and ${quote(block.name)} is not that`,
      [block.created],
      "Free it outside the graph.",
    );
  },
  commit(state, command) {
    const { op, step, subject: block, stream, capture, releases } = command;
    warnOfIgnoredStream(state, command);
    block.settle();
    block.missing = op.detached ? "detached" : undefined;
    if (op.detached) return;
    if (block instanceof GraphBlock && block.phase !== "recorded") {
      return capture ? void capture.frees.set(block, step) : freeOutput(state, block, step);
    }
    // `held` is ignored for a graph's own memory, which has no address that another graph could keep.
    block.isHeld = op.held === true && !(block instanceof GraphBlock);
    if (!block.isHeld) state.buffers.retire(block, step);
    if (block instanceof PlacedBlock) block.isOrphan = false;
    if (block.freed) return;
    endBlock(state, block, step);
    if (block.tenancy) evictTenants(state, block, step);
    if (block instanceof Pages) return releaseIfUnused(state, block);
    capture?.removeLocal(block as GraphBlock);
    if (block instanceof PlacedBlock) block.parent.tenancy!.remove(block);
    else if (block instanceof Arena) endArena(state, block);
    else if (block.arena) endLease(state, block, block.arena, op.whenIdle ?? false);
    block.contents.drop();
    if (!releases) return;
    uncountBytes(state, releases);
    if (stream && !capture) releases.context.gpu.unreturned.add(releases.bytes, stream.timeline, step);
    state.addresses.noteRelease(releases);
    if (!state.foreignSpace.holds(releases)) releases.physical.forget();
    else if (releases.mustFree) state.foreignSpace.release(releases, step);
  },
};
