import type { Capture, Command, Region } from "../../core/simulator/index.js";
import { InputError } from "../../core/support/index.js";
import type { ExistingMemory, HostData } from "../../device/backend.js";
import { isNarrowFloat, type NarrowFloat } from "../../core/dtypes/dtypes.js";
import type { CaptureMode, NativeContext, NativeMemory, NativeStream } from "../addon/types.js";
import { GpuExecutor } from "../executor/executor.js";
import { prepareHostAccess } from "../executor/host-access.js";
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

/** Runs `step`, and turns the addon's `RangeError` for a wrong argument into the caller's `InputError`. */
export function blamingCaller<Result>(subject: string, step: () => Result): Result {
  try {
    return step();
  } catch (error) {
    throw error instanceof RangeError ? new InputError(`${subject}: ${error.message}`, { cause: error }) : error;
  }
}

/** The executor of a program rather than a plan: its ops come with the arrays, pointers and code that they stand for. */
export class DeviceExecutor extends GpuExecutor {
  private openTransfers: Transfers | undefined;
  private readonly capturesWithKernel = new WeakSet<Capture>();

  get context(): NativeContext {
    return this.gpu.context(0).native;
  }

  private get transfers(): Transfers {
    return (this.openTransfers ??= new Transfers(this.context));
  }

  protected override allocate(command: Command<"alloc" | "arena">): void {
    const { memory } = command.subject;
    const existing = command.payload?.attachment as ExistingMemory | undefined;
    if (!existing) return super.allocate(command);
    const { context } = this;
    const { addon, allocations } = this.resources;
    const native =
      "array" in existing
        ? addon.borrowArray(context, memory.kind as "registered" | "host", existing.array)
        : blamingCaller("This pointer cannot be wrapped", () =>
            addon.adoptPointer(context, existing.address, memory.bytes, existing.owned),
          );
    allocations.adopt(memory, native);
  }

  /** A library may allocate or load code while a stream captures, and so may the program's other threads. */
  protected override captureModeOf(): CaptureMode {
    return "relaxed";
  }

  /** A write with no attachment is a scope, whose function touches the memory itself. */
  protected override write({ subject: to, payload, stream }: Command<"write">): void {
    const source = payload?.attachment as HostData | undefined;
    const on = prepareHostAccess(this.resources, to, stream);
    if (!source) return;
    if (on === undefined) this.transfers.store(...this.locate(to), source.array, encodingOf(source));
    else this.upload(on, this.locate(to), source);
  }

  protected override read({ subject: from, payload, stream }: Command<"read">): void {
    const target = payload?.attachment as HostData | undefined;
    const on = prepareHostAccess(this.resources, from, stream);
    if (!target) return;
    if (on === undefined) this.transfers.load(...this.locate(from), target.array, encodingOf(target));
    else this.transfers.download(on, ...this.locate(from), target.array, encodingOf(target));
  }

  protected override call(command: Command<"call">): void {
    const { reads, writes, payload, stream, capture } = command;
    const argumentOf = (region: Region): CallArgument => ({ at: this.locate(region), bytes: region.bytes });
    const run = payload!.attachment as NativeCall;
    // A library may queue nothing at all, so queue an empty kernel where the op must count as work: on a blocking
    // stream, and in a graph, whose launches are ordered only if it has work.
    if (capture ? !this.capturesWithKernel.has(capture) : stream!.blocking) super.call(command);
    if (capture) this.capturesWithKernel.add(capture);
    run(this.resources.streams.of(stream!), { reads: reads.map(argumentOf), writes: writes.map(argumentOf) });
  }

  /** The Device runs the function itself. An empty host function keeps the op's order among the blocking streams. */
  protected override callback(command: Command<"callback">): void {
    if (command.stream!.blocking) super.callback(command);
  }

  isForeign(address: bigint): boolean {
    const { addon, allocations } = this.resources;
    if (allocations.holds(address)) return false;
    try {
      addon.release(addon.adoptPointer(this.context, address, 1, false));
      return true;
    } catch (error) {
      if (error instanceof RangeError) return false;
      throw error;
    }
  }

  locate(region: Region): [NativeMemory, number] {
    return this.resources.allocations.locate(region);
  }

  upload(stream: NativeStream, to: Location, source: HostData): void {
    this.transfers.upload(stream, ...to, source.array, encodingOf(source));
  }
}
