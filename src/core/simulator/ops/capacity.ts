// New memory, and how much of the simulated device is in use.
import type { MemoryKind, Op } from "../../plan/op-table.js";
import { count, formatSize, printable, quote } from "../../support/index.js";
import { Fault } from "../findings.js";
import { advice } from "../fixes.js";
import type { Context, SimulatedGpu } from "../handles.js";
import { AddressSpace } from "../memory/address-space.js";
import { BASE_ALIGN, type Block, isOnHost, type Memory } from "../memory/blocks.js";
import { Physical } from "../memory/physical.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";

/** A graph's own memory is counted while the graph runs, and foreign memory by its owner. */
const isCounted = (memory: Memory): boolean => !memory.foreign && !memory.graphLocal && !memory.space;
const isEvictable = (state: State, { kind }: Memory): boolean => kind === "managed" && !state.managedGate;
export const bytesLeft = ({ capacity, usage, evictableBytes }: SimulatedGpu): number =>
  capacity - usage.bytes + evictableBytes;

export function requireDeviceBytes(gpu: SimulatedGpu, bytes: number, subject: () => string): void {
  const left = bytesLeft(gpu);
  if (bytes <= left) return;
  throw new Fault(
    "out-of-memory",
    `${subject()} needs ${count(bytes, "byte")}, and the device has ${count(left, "byte")} free of ${formatSize(gpu.capacity)}`,
    advice("out-of-memory", "Free memory first, or ask for less. If the real device is larger, raise the capacity."),
  );
}

export function requireNotRefused(state: State, op: Op<"alloc" | "arena" | "reserve">): void {
  const words = op.refused ?? state.options.refuseAllocation?.(op);
  if (words !== undefined) throw new Fault("out-of-memory", printable(words), "Handle the failure, and free the rest.");
}

/** Makes the `Memory` of an op, or throws if it does not fit. It uses no capacity until `countBytes` is called. */
export function newMemory(
  state: State,
  op: Op<"alloc" | "arena" | "addresses" | "pages">,
  kind: MemoryKind,
  context: Context,
  graphLocal = false,
): Memory {
  const { id: name, bytes } = op;
  const { foreign = false, skew = 0, address } = op.op === "alloc" ? op : {};
  const place = address === undefined ? undefined : state.foreignSpace.placeOf(address, bytes);
  const align = Math.max(BASE_ALIGN, (op.op === "arena" && op.align) || 0);
  const hasFacts = op.op === "alloc" || op.op === "arena";
  const mustFree = (hasFacts ? op.mustFree : undefined) ?? !foreign;
  const id = state.nextId.memory++;
  const memory = {
    id,
    name,
    kind,
    bytes,
    align,
    skew,
    origin: place?.origin ?? 0,
    context,
    graphLocal,
    foreign,
    mustFree,
    physical: place?.physical ?? new Physical(),
    space: op.op === "addresses" ? new AddressSpace() : undefined,
  };
  if (isCounted(memory) && !isOnHost(kind) && !isEvictable(state, memory))
    requireDeviceBytes(context.gpu, bytes, () => quote(name));
  if (hasFacts && (!foreign || op.refused !== undefined)) requireNotRefused(state, op);
  return memory;
}

/** `passingBytes` are held only briefly, on top of the current usage, as a graph's own memory is. */
export function notePeak({ usage, unreturned }: SimulatedGpu, passingBytes = 0): void {
  usage.peakBytes = Math.max(usage.peakBytes, usage.bytes + unreturned.count() + passingBytes);
}

export function countBytes(state: State, { memory, name }: Block, step: Step): void {
  const { kind, bytes, context } = memory;
  if (!isCounted(memory)) return;
  if (isOnHost(kind)) {
    const { hostUsage } = state;
    hostUsage.peakBytes = Math.max(hostUsage.peakBytes, (hostUsage.bytes += bytes));
    return;
  }
  const { gpu } = context;
  gpu.usage.bytes += bytes;
  if (kind === "async") gpu.unreturned.reuse(bytes);
  notePeak(gpu);
  if (isEvictable(state, memory)) gpu.evictableBytes += bytes;
  else if (kind !== "async" && bytes > 0 && gpu.unreturned.count() > bytesLeft(gpu)) {
    const held = count(gpu.unreturned.count(), "byte");
    const message = `${quote(name)} fits only with the ${held} of async frees that the host has not waited for, which the pool still holds`;
    const fix = advice("unreturned-memory", `Sync the streams of those frees first, or allocate this as "async" too.`);
    state.warn(new Fault("unreturned-memory", message, fix, [gpu.unreturned.oldestStep!]), step);
  }
}

export function uncountBytes(state: State, memory: Memory): void {
  if (!isCounted(memory)) return;
  const { gpu } = memory.context;
  (isOnHost(memory.kind) ? state.hostUsage : gpu.usage).bytes -= memory.bytes;
  if (isEvictable(state, memory)) gpu.evictableBytes -= memory.bytes;
}
