import { type Command, GraphBlock, type Memory } from "../../core/simulator/index.js";
import { isOutOfMemory } from "../addon/driver-error.js";
import type { Resources } from "./resources.js";

/** Retries an allocation after releasing what the plan has freed but the executor, pool or graphs still hold. */
export function makingRoom({ contexts, modes, releases }: Resources, allocate: () => void): void {
  try {
    allocate();
  } catch (error) {
    if (!isOutOfMemory(error) || modes.isCapturing) throw error;
    releases.waitAndReleaseAll();
    contexts.trimGraphMemory();
    allocate();
  }
}

export function allocate(
  resources: Resources,
  { subject: { memory }, stream, capture }: Command<"alloc" | "arena">,
): void {
  const context = resources.contexts.of(memory.context);
  if (memory.kind === "managed") context.gpu.require("managed", "managed memory");
  if (stream) context.gpu.require("memoryPools", "stream-ordered memory");
  const make = (): void => resources.allocations.allocate(memory, context, stream && resources.streams.of(stream));
  // A node of a draft is captured too, so nothing can be waited for meanwhile.
  if (capture) return make();
  // To the plan, foreign memory already exists, so an open capture must not forbid allocating it.
  makingRoom(resources, memory.foreign ? () => resources.modes.unjudged(make) : make);
}

/** Frees a graph's output. It keeps its address, and the next launch of its graph allocates it again. */
export function freeOutput(
  resources: Resources,
  { subject: { memory }, stream, capture, raced }: Command<"free">,
): void {
  if (memory.bytes === 0) return;
  if (raced && !capture) resources.contexts.waitForAll();
  resources.addon.freeGraphMemory(resources.streams.of(stream!), resources.allocations.of(memory).native);
}

export const isOutput = ({ subject }: Command<"free">): boolean =>
  subject instanceof GraphBlock && subject.phase !== "recorded";

export function release(resources: Resources, memory: Memory, { subject, stream, raced }: Command<"free">): void {
  const { addon, allocations, contexts, modes, releases, streams } = resources;
  const { native } = allocations.of(memory);
  // After a race, other streams may still be using the memory, so a stream-ordered free is not safe.
  if (stream && (memory.graphLocal || !raced)) addon.freeAsync(streams.of(stream), native);
  // No work can be using empty memory, or addresses with nothing mapped.
  else if (memory.bytes === 0 || memory.space) addon.release(native);
  else if (releases.hasRoomFor(memory.bytes)) releases.hold(native, memory.bytes);
  // During a capture the only possible wait is the one inside the driver's free, which may not cover other contexts.
  else if (modes.isCapturing && (raced || contexts.count > 1)) releases.hold(native, memory.bytes);
  // Freeing foreign memory or an arena's last lease is no driver call in the plan, so the capture must not forbid it.
  else if (modes.isCapturing && (memory.foreign || subject.arena)) modes.unjudged(() => addon.release(native));
  else {
    if (!modes.isCapturing) releases.waitAndReleaseAll();
    addon.release(native);
  }
  allocations.forget(memory);
}
