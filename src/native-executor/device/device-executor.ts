import type { ExistingMemory, HostData } from "../../device/backend.js";
import { isNarrowFloat, type NarrowFloat } from "../../core/dtypes/dtypes.js";
import type { Contents, EventHandle, MemoryHandle, Region, StreamHandle } from "../../core/simulator/executor.js";
import { InputError } from "../../core/support/errors.js";
import type { NativeContext, NativeEvent, NativeMemory, NativeStream } from "../addon/types.js";
import { GpuExecutor } from "../executor/executor.js";
import { Transfers } from "../transfer/transfers.js";

/** The addon's memory, and an offset in it. */
export type Location = readonly [memory: NativeMemory, offset: number];

export interface CallArgument {
  readonly at: Location;
  readonly bytes: number;
}

/** The `attachment` of a `call`: what really runs. */
export type NativeCall = (stream: NativeStream, buffers: Record<"reads" | "writes", readonly CallArgument[]>) => void;

const encodingOf = ({ dtype }: HostData): NarrowFloat | undefined => (isNarrowFloat(dtype) ? dtype : undefined);

/** The addon refuses a wrong argument with a `RangeError`. Where it came from the caller, it is bad input. */
export function blamingCaller<Result>(subject: string, step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    throw error instanceof RangeError ? new InputError(`${subject}: ${error.message}`, { cause: error }) : error;
  }
}

/** The executor of a program rather than a plan: its ops come with the arrays, pointers and code that they stand for. */
export class DeviceExecutor extends GpuExecutor {
  private readonly eventsByName = new Map<string, EventHandle>();
  private openTransfers: Transfers | undefined;

  get context(): NativeContext {
    return this.gpu.context(0).native;
  }

  private get transfers(): Transfers {
    return (this.openTransfers ??= new Transfers(this.context));
  }

  override allocate(memory: MemoryHandle, stream: StreamHandle): void {
    const existing = this.payload?.attachment as ExistingMemory | undefined;
    if (!existing) return super.allocate(memory, stream);
    const { addon, context } = this;
    const native =
      "array" in existing
        ? addon.borrowArray(context, memory.kind as "registered" | "host", existing.array)
        : blamingCaller("This pointer cannot be wrapped", () =>
            addon.adoptPointer(context, existing.address, memory.bytes, existing.owned),
          );
    this.allocations.adopt(memory, native);
  }

  override release(memory: MemoryHandle, stream: StreamHandle): void {
    if (memory.bytes > 0 || memory.kind === "async") super.release(memory, stream);
    else this.addon.release(this.allocations.forget(memory));
  }

  /** With no attachment it is a scope, which touches the memory by itself. */
  override write(to: Region, _contents: Contents, stream: StreamHandle): void {
    const source = this.payload?.attachment as HostData | undefined;
    const on = this.prepareHostAccess(to, to.bytes, stream);
    if (!source) return;
    if (on === undefined) this.transfers.store(...this.locate(to), source.array, encodingOf(source));
    else this.upload(on, this.locate(to), source);
  }

  override read(from: Region, _expected: Contents, stream: StreamHandle): undefined {
    const target = this.payload?.attachment as HostData | undefined;
    const on = this.prepareHostAccess(from, from.bytes, stream);
    if (!target) return;
    if (on === undefined) this.transfers.load(...this.locate(from), target.array, encodingOf(target));
    else this.transfers.download(on, ...this.locate(from), target.array, encodingOf(target));
  }

  override call(reads: readonly Region[], writes: readonly Region[], stream: StreamHandle): void {
    const argumentOf = (region: Region): CallArgument => ({ at: this.locate(region), bytes: region.bytes });
    const run = this.payload!.attachment as NativeCall;
    // A library may queue nothing at all, and the op must keep its place among the blocking streams all the same.
    super.call(reads, writes, stream);
    run(this.workOn(stream), { reads: reads.map(argumentOf), writes: writes.map(argumentOf) });
  }

  override record(event: EventHandle, stream: StreamHandle): void {
    super.record(event, stream);
    this.eventsByName.set(event.name, event);
  }

  override destroyEvent(event: EventHandle): void {
    super.destroyEvent(event);
    if (this.eventsByName.get(event.name) === event) this.eventsByName.delete(event.name);
  }

  eventNamed(name: string): NativeEvent {
    return this.streams.eventOf(this.eventsByName.get(name)!);
  }

  upload(stream: NativeStream, to: Location, source: HostData): void {
    this.transfers.upload(stream, ...to, source.array, encodingOf(source));
  }
}
