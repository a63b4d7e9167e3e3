import { freemem } from "node:os";
import { BASE_ALIGN, isOnHost, type Memory, type Region } from "../../core/simulator/index.js";
import { formatSize } from "../../core/support/index.js";
import { DriverError } from "../addon/driver-error.js";
import type { Addon, NativeMemory, NativeStream } from "../addon/types.js";
import { releaseForGood } from "../gpu.js";
import type { OpenContext } from "./contexts.js";

/** Asking how much is free costs more than a small allocation does. */
const UNCHECKED_BYTES = 64 * 2 ** 20;

/** The driver's memory behind one of the simulator's allocations. */
export interface Allocation {
  readonly native: NativeMemory;
  /** Where the allocation's first byte lies in `native`. It is 0 except with a large `align` or a `skew`. */
  readonly start: number;
  /** The address of that byte, as the GPU sees it. */
  readonly address: bigint;
  readonly bytes: number;
}

/** The live allocations of one executor. */
export class Allocations {
  private readonly live = new Map<number, Allocation>();
  private managedBytes = 0;

  constructor(private readonly addon: Addon) {}

  of(handle: Memory): Allocation {
    return this.live.get(handle.id)!;
  }

  all(): Allocation[] {
    return [...this.live.values()];
  }

  holds(pointer: bigint): boolean {
    return this.all().some(({ address, bytes }) => address <= pointer && pointer < address + BigInt(bytes));
  }

  /** The addon's memory, and the region's offset in it. */
  locate({ memory, offset }: Region): [NativeMemory, number] {
    const { native, start } = this.of(memory);
    return [native, start + offset - memory.origin];
  }

  allocate(handle: Memory, context: OpenContext, stream: NativeStream = context.legacy): void {
    const padding = handle.align > BASE_ALIGN ? handle.align : handle.skew;
    const bytes = Math.min(handle.bytes + padding, Number.MAX_SAFE_INTEGER);
    this.requireRoom(handle, bytes, context);
    this.adopt(handle, this.addon.allocate(stream, handle.kind, bytes), handle.skew);
  }

  /** Takes over memory that the addon has already. */
  adopt(handle: Memory, native: NativeMemory, skew = 0): void {
    const base = this.addon.addressOf(native);
    const start = handle.align > BASE_ALIGN ? -base & BigInt(handle.align - 1) : BigInt(skew);
    this.live.set(handle.id, { native, start: Number(start), address: base + start, bytes: handle.bytes });
    if (handle.kind === "managed") this.managedBytes += handle.bytes;
  }

  /** Stops tracking an allocation and returns its native memory, which the caller must release. */
  forget(handle: Memory): NativeMemory {
    const { native } = this.of(handle);
    this.live.delete(handle.id);
    if (handle.kind === "managed") this.managedBytes -= handle.bytes;
    return native;
  }

  close(): void {
    for (const { native } of this.all()) releaseForGood(this.addon, native);
    this.live.clear();
  }

  /** The driver grants more managed and page-locked memory than there is, and the machine then stalls or kills us. */
  private requireRoom({ kind }: Memory, bytes: number, context: OpenContext): void {
    let roomBytes = Infinity;
    if (kind === "managed" && this.managedBytes + bytes > UNCHECKED_BYTES) {
      const { freeBytes, totalBytes } = this.addon.memoryInfo(context.native);
      roomBytes = Math.min(freeBytes, totalBytes - this.managedBytes);
    } else if (isOnHost(kind) && kind !== "host" && bytes > UNCHECKED_BYTES) roomBytes = freemem();
    if (bytes <= roomBytes) return;
    const detail = `${formatSize(bytes)} were asked for, and ${formatSize(roomBytes)} are free`;
    throw new DriverError(`The check before allocating ${kind} memory`, "CUDA_ERROR_OUT_OF_MEMORY", detail);
  }
}
