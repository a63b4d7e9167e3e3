import type { Addon, LaunchShape, NativeContext, NativeKernel, NativeMemory, NativeStream } from "../addon/types.js";
import { INLINE_BUFFERS, KERNELS_PTX, MAX_THREADS } from "./ptx.js";

const WARP_THREADS = 32;
const WORD_BYTES = 8;
const oneBlock = (threads: number): LaunchShape => [1, 1, 1, threads, 1, 1, 0];

export interface KernelBuffer {
  readonly address: bigint;
  readonly bytes: number;
}

/** memtwin's own kernels, loaded in one context. They go when it does. */
export class Kernels {
  private readonly digestKernel: NativeKernel;
  private readonly delayKernel: NativeKernel;
  private readonly emptyKernel: NativeKernel;

  constructor(
    private readonly addon: Addon,
    context: NativeContext,
  ) {
    const module = addon.loadModule(context, new TextEncoder().encode(KERNELS_PTX));
    this.digestKernel = addon.findKernel(module, "memtwin_kernel");
    this.delayKernel = addon.findKernel(module, "memtwin_delay");
    this.emptyKernel = addon.findKernel(module, "memtwin_nothing");
  }

  /**
   * Launches the `kernel` op. A long list of buffers goes into pinned memory from `makeTable`, which must stay
   * allocated while the kernel may run.
   */
  digest(
    stream: NativeStream,
    reads: readonly KernelBuffer[],
    writes: readonly KernelBuffer[],
    makeTable: (bytes: number) => NativeMemory,
  ): void {
    const { addon } = this;
    const buffers = [...reads, ...writes];
    const entries = new BigUint64Array(2 * Math.max(buffers.length, INLINE_BUFFERS));
    let largestBytes = 1;
    buffers.forEach(({ address, bytes }, index) => {
      entries[2 * index] = address;
      entries[2 * index + 1] = BigInt(bytes);
      largestBytes = Math.max(largestBytes, bytes);
    });
    let tableAddress = 0n;
    if (buffers.length > INLINE_BUFFERS) {
      const table = makeTable(entries.byteLength);
      addon.store(table, 0, entries);
      tableAddress = addon.addressOf(table);
    }
    const warps = Math.ceil(largestBytes / WORD_BYTES / WARP_THREADS);
    addon.launchKernel(stream, this.digestKernel, oneBlock(Math.min(warps * WARP_THREADS, MAX_THREADS)), [
      Uint32Array.of(reads.length),
      Uint32Array.of(writes.length),
      BigUint64Array.of(tableAddress),
      entries.subarray(0, 2 * INLINE_BUFFERS),
    ]);
  }

  delay(stream: NativeStream, microseconds: number): void {
    const nanoseconds = BigUint64Array.of(BigInt(Math.round(microseconds * 1000)));
    this.addon.launchKernel(stream, this.delayKernel, oneBlock(1), [nanoseconds]);
  }

  nothing(stream: NativeStream): void {
    this.addon.launchKernel(stream, this.emptyKernel, oneBlock(1), []);
  }
}
