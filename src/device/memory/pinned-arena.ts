import type { Block } from "../../core/simulator/index.js";
import { checkOptions, describeValue, InputError } from "../../core/support/index.js";
import { streamOf } from "../execution/stream.js";
import type { Runtime } from "../session/runtime.js";
import { type Lease, MemoryArena } from "./arena.js";
import { type CopyOptions, DeviceBuffer, type NameOption } from "./buffer.js";
import { prepared } from "./lifetime.js";

const DEFAULT_POISON = 0xa5;

export interface PinnedArenaOptions extends NameOption {
  /** Each lease starts on a multiple of this power of two, in bytes. The default is 4. */
  align?: number;
  /** Fills each new lease with this byte, or with 0xa5 for `true`, so that leftover data cannot look correct. */
  poison?: boolean | number;
}

function poisonOf(poison: unknown = false): number | undefined {
  if (typeof poison === "boolean") return poison ? DEFAULT_POISON : undefined;
  if (typeof poison === "number" && poison === (poison & 255)) return poison;
  throw new InputError(`poison is true, false or a byte, not ${describeValue(poison)}.`);
}

/**
 * An arena of pinned memory for staging, from `device.pinnedArena`. No part of a lease can be read or copied until all
 * of it is written. A freed lease's bytes are reused only after the host has waited for its copies.
 */
export class PinnedArena extends MemoryArena {
  private readonly poison: number | undefined;

  /** @internal */
  constructor(runtime: Runtime, bytes: number, options: PinnedArenaOptions) {
    checkOptions("pinnedArena", options, ["name", "align", "poison"]);
    const poison = poisonOf(options.poison);
    super(runtime, options.name ?? "arena", { bytes, align: options.align, writeFirst: true }, true);
    this.poison = poison;
    if (poison !== undefined) runtime.poisons.set(this.backing.memory, poison);
  }

  /** A lease with the bytes of `source`. It waits for the copy, so the result can be read. */
  copyOf(source: DeviceBuffer, options: CopyOptions = {}): Lease {
    checkOptions("copyOf", options, ["name", "stream"]);
    const { runtime } = this;
    const stream = streamOf(runtime, options.stream);
    return runtime.session.during("copyOf", () => {
      const lease = this.lease(runtime.own<DeviceBuffer>("a buffer", source, DeviceBuffer).byteLength, {
        name: options.name,
      });
      prepared(runtime, lease.target.block, () => {
        lease.copyFrom(source, { stream: options.stream });
        if (lease.byteLength > 0) runtime.scheduler.synchronize(stream);
      });
      return lease;
    });
  }

  /** @internal */
  protected override allocate(sizes: number[], options: NameOption | undefined): readonly Block[] {
    const leases = super.allocate(sizes, options);
    if (this.poison !== undefined) for (const lease of leases) this.spoil(lease, this.poison);
    return leases;
  }

  /** Poisons a lease on a real GPU. This needs no op: the bytes stay undefined, and a new lease has no pending work. */
  private spoil(lease: Block, poison: number): void {
    const { realMemory } = this.runtime.backend;
    if (!realMemory || lease.freed || lease.bytes === 0) return;
    const mapped = realMemory.map(realMemory.placeOf(lease), lease.bytes);
    new Uint8Array(mapped).fill(poison);
    realMemory.unmap(mapped);
  }
}
