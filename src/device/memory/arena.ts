import { byteLengthOf, type Dtype } from "../../core/dtypes/dtypes.js";
import { roundedRequest } from "../../core/extents/rounding.js";
import { DEFAULT_ARENA_ALIGN } from "../../core/plan/consistency.js";
import type { MemoryKind } from "../../core/plan/op-table.js";
import { BASE_ALIGN, type Block } from "../../core/simulator/index.js";
import {
  checkOptions,
  describeValue,
  InputError,
  requireChoice,
  requireFlag,
  requireWhole,
} from "../../core/support/index.js";
import type { Runtime } from "../session/runtime.js";
import { addressOfArena } from "./addresses.js";
import { DeviceBuffer, type NameOption } from "./buffer.js";
import { allocateArena, type ArenaFields, dispose, release, reserve } from "./lifetime.js";

const NAMED = ["name"];

export interface ArenaOptions extends NameOption {
  /** The default is `device`, or `managed` if the Device was opened with `managed`. */
  kind?: "device" | "managed" | "pinned";
  /** Each lease starts on a multiple of this power of two, in bytes. The default is 256. */
  align?: number;
  /** With true, a freed lease's bytes are reused only after the host has waited for the work on them. */
  whenIdle?: boolean;
}

/** A buffer whose bytes are taken from an arena. Freeing it returns them to the arena. */
export class Lease<Type extends Dtype = "u8"> extends DeviceBuffer<Type> {
  /** Where it starts in its arena, in bytes. */
  get offset(): number {
    return this.target.offset;
  }
}

/** One allocation, divided into leases by best fit. `device.arena` makes one. */
export class MemoryArena implements Disposable {
  /** @internal */
  readonly runtime: Runtime;
  readonly align: number;
  /** How long the arena's own allocation took. */
  readonly allocationMilliseconds: number;
  /** @internal */
  protected readonly backing: Block;
  /** Keeps one `Lease` alive. When a full collection leaves none, V8 drops the class's shape and its optimized code. */
  private latestLease: Lease | undefined = undefined;

  /** @internal */
  constructor(runtime: Runtime, label: string, fields: ArenaFields, whenIdle: boolean) {
    this.runtime = runtime;
    this.align = fields.align ?? DEFAULT_ARENA_ALIGN;
    const start = performance.now();
    this.backing = allocateArena(runtime, label, fields, whenIdle);
    this.allocationMilliseconds = performance.now() - start;
  }

  get kind(): MemoryKind {
    return this.backing.memory.kind;
  }

  /** The arena's base address, which each lease's `offset` counts from. */
  get address(): bigint {
    return addressOfArena(this.runtime, this.backing);
  }

  get name(): string {
    return this.backing.name;
  }

  get capacity(): number {
    return this.backing.bytes;
  }

  /** The bytes in use, rounded up to `align`. Freed leases count until their bytes have returned to the arena. */
  get leasedBytes(): number {
    const statistics = this.statistics();
    if (statistics) return statistics.leasedBytes;
    const { closed, state } = this.runtime.session;
    const leases = closed ? [] : [...state.liveBlocks()].filter(({ arena }) => arena === this.backing);
    return leases.reduce((sum, { bytes }) => sum + roundedRequest(bytes, this.align), 0);
  }

  /** The bytes that no lease holds, or 0 once the arena is freed. */
  get freeBytes(): number {
    return this.statistics()?.freeBytes ?? 0;
  }

  /** The largest lease that would succeed, in bytes. */
  get largestFreeExtent(): number {
    return this.statistics()?.largestFreeExtent ?? 0;
  }

  lease(bytes: number, options?: NameOption): Lease {
    return this.leaseOf(this.allocate([bytes], options)[0]);
  }

  /**
   * Takes a lease for each size in bytes, all or none. A refusal is the finding `out-of-memory` if too few bytes are
   * free, and otherwise `fragmented`.
   */
  reserve(sizes: readonly number[], options?: NameOption): Lease[] {
    if (!Array.isArray(sizes)) throw new InputError(`reserve takes a list of sizes, not ${describeValue(sizes)}.`);
    return this.allocate(sizes.slice(), options).map((each) => this.leaseOf(each));
  }

  /** Takes a lease of `length` elements of `dtype`. */
  empty<Type extends Dtype>(dtype: Type, length: number, options?: NameOption): Lease<Type> {
    return new Lease(this.runtime, this.allocate([byteLengthOf(dtype, length)], options)[0], dtype);
  }

  /** Ends the arena for new leases. Its memory is released when the last live lease is freed. */
  free(): void {
    release(this.runtime, this.backing);
  }

  [Symbol.dispose](): void {
    dispose(this.runtime, this.backing);
  }

  /** @internal */
  protected allocate(sizes: number[], options: NameOption | undefined): readonly Block[] {
    checkOptions("A lease", options, NAMED);
    for (const bytes of sizes) requireWhole("A lease's size", bytes);
    return reserve(this.runtime.session, this.backing, sizes, options?.name ?? "lease");
  }

  private leaseOf(block: Block): Lease {
    return (this.latestLease = new Lease(this.runtime, block, "u8"));
  }

  private statistics() {
    return this.runtime.session.simulator.arenaOf(this.name)?.statistics();
  }
}

export function openArena(runtime: Runtime, bytes: number, options: ArenaOptions): MemoryArena {
  checkOptions("arena", options, ["name", "kind", "align", "whenIdle"]);
  const { name = "arena", kind = runtime.defaultKind, align = BASE_ALIGN, whenIdle = false } = options;
  requireChoice("An arena's kind", kind, ["device", "managed", "pinned"]);
  requireFlag("whenIdle", whenIdle);
  return new MemoryArena(runtime, name, { bytes, kind, align }, whenIdle);
}
