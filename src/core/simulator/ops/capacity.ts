// New memory, and how much of the simulated device is in use.
import type { MemoryKind, Op } from "../../plan/op-table.js";
import { count, formatSize, printable, quote } from "../../support/index.js";
import { Fault } from "../findings.js";
import type { Context, SimulatedGpu } from "../handles.js";
import { BASE_ALIGN, isOnHost, type Memory } from "../memory/blocks.js";
import { Physical } from "../memory/physical.js";
import type { State } from "../state.js";

/** A graph's own memory is counted while the graph runs, and foreign memory by its owner. */
const isCounted = (memory: Memory): boolean => !memory.foreign && !memory.graphLocal;

export function requireDeviceBytes({ capacity, usage }: SimulatedGpu, bytes: number, subject: () => string): void {
  const left = capacity - usage.bytes;
  if (bytes <= left) return;
  throw new Fault(
    "out-of-memory",
    `${subject()} needs ${count(bytes, "byte")}, and the device has ${count(left, "byte")} free of ${formatSize(capacity)}`,
    "Free memory first, or ask for less. If the real device is larger, raise the capacity.",
  );
}

export function requireNotRefused(state: State, op: Op<"alloc" | "arena" | "reserve">): void {
  const words = op.refused ?? state.options.refuseAllocation?.(op);
  if (words !== undefined) throw new Fault("out-of-memory", printable(words), "Handle the failure, and free the rest.");
}

/** It takes no room until it is counted. */
export function newMemory(
  state: State,
  op: Op<"alloc" | "arena">,
  kind: MemoryKind,
  context: Context,
  graphLocal = false,
): Memory {
  const { id: name, bytes } = op;
  const { foreign = false, skew = 0 } = op.op === "alloc" ? op : {};
  const align = Math.max(BASE_ALIGN, (op.op === "arena" && op.align) || 0);
  const { mustFree = !foreign } = op;
  const id = state.nextId.memory++;
  const memory = {
    id,
    name,
    kind,
    bytes,
    align,
    skew,
    context,
    graphLocal,
    foreign,
    mustFree,
    physical: new Physical(),
  };
  if (isCounted(memory) && !isOnHost(kind)) requireDeviceBytes(context.gpu, bytes, () => quote(name));
  if (!foreign || op.refused !== undefined) requireNotRefused(state, op);
  return memory;
}

export function countBytes(state: State, memory: Memory, change: number): void {
  if (!isCounted(memory)) return;
  const usage = isOnHost(memory.kind) ? state.hostUsage : memory.context.gpu.usage;
  usage.peakBytes = Math.max(usage.peakBytes, (usage.bytes += change));
}
