// The memory that outlives the graph that allocates it: each launch makes it, and a free ends it.
import { quote } from "../../support/index.js";
import { Fault } from "../findings.js";
import { advice, type Voice, whereOf } from "../fixes.js";
import type { Capture } from "../graphs/capture.js";
import { GraphBlock, type Span } from "../memory/blocks.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";

export const whyDormant = ({ phase, since }: GraphBlock, voice: Voice): string =>
  phase === "ended" ? `was freed${whereOf(since, voice)}` : "is allocated by a graph that has not been launched";

/**
 * Throws if a graph's own memory is not allocated now. A capture may still name it, unless that capture has freed it:
 * the memory need only be live when the captured graph is launched.
 */
export function requireAllocated({ name, block }: Span, capture: Capture | undefined, isFree = false): void {
  if (!(block instanceof GraphBlock)) return;
  const freed = capture?.frees.get(block);
  if (capture ? !freed : !block.isDormant) return;
  const wasFreed = freed !== undefined || block.phase === "ended";
  const subject = name === block.name ? quote(name) : `${quote(name)} is a view of ${quote(block.name)}, which`;
  throw new Fault(
    !isFree ? "use-after-free" : wasFreed ? "double-free" : "invalid-free",
    (voice) => `${subject} ${freed ? `was freed${whereOf(freed, voice)}` : whyDormant(block, voice)}`,
    freed
      ? advice("free-later", "Move the free after this line.")
      : "It exists only from a launch of its graph to the next free. Launch that first.",
    [freed ?? block.since, block.created],
  );
}

function enterPhase(state: State, block: GraphBlock, phase: GraphBlock["phase"], step: Step): void {
  block.phase = phase;
  block.since = step;
  if (block.memory.mustFree) state.liveBuffers += phase === "live" ? 1 : -1;
  if (phase !== "live") state.addresses.noteFree(block);
}

export function awaitLaunch(state: State, output: GraphBlock, ended: Step): void {
  enterPhase(state, output, "unlaunched", ended);
}

export function beginOutput(state: State, output: GraphBlock, launch: Step): void {
  enterPhase(state, output, "live", launch);
  state.liveOutputs.add(output);
  output.memory.context.gpu.usage.bytes += output.bytes;
}

export function endOutput(state: State, output: GraphBlock, step: Step): void {
  enterPhase(state, output, "ended", step);
  state.liveOutputs.delete(output);
  output.memory.context.gpu.usage.bytes -= output.bytes;
}

/** The driver orders the next launch that allocates this memory after the free, so its history can be dropped. */
export function freeOutput(state: State, output: GraphBlock, step: Step): void {
  endOutput(state, output, step);
  output.memory.physical.forget();
}
