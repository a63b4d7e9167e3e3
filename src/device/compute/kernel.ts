import { checkOptions, InputError, requireList, requirePowerOfTwo, requireWhole } from "../../core/support/index.js";
import type { Dimensions, Launcher } from "../backend.js";
import { streamOf, type StreamOption } from "../execution/stream.js";
import type { DeviceBuffer } from "../memory/buffer.js";
import type { Runtime } from "../session/runtime.js";
import { call } from "./call.js";
import { type BufferArgument, KernelArguments } from "./kernel-arguments.js";
import { requireParameters } from "./kernel-parameters.js";
import { LaunchedTwin } from "./kernel-twin.js";
import type { BufferUse, ArgumentsFor, KernelArgument, KernelTwin, Signature } from "./kernel-types.js";
import { touchedBy } from "./operands.js";
import { ADDRESS_BYTES, rawAddresses } from "./raw-addresses.js";
import type { Habit } from "./twin/sweeps.js";

// The limits of every GPU since compute capability 3.0.
const MAX_GRID: Dimensions = [2 ** 31 - 1, 65_535, 65_535];
const MAX_BLOCK: Dimensions = [1024, 1024, 64];
const MAX_THREADS = 1024;
const MAX_ALIGN = 256;

export interface LaunchOptions<Arguments = readonly KernelArgument[]> extends StreamOption {
  /** `grid` counts blocks, and `block` the threads in each. Both take a number, or a list of up to three. */
  grid: number | readonly number[];
  block: number | readonly number[];
  args?: Arguments;
  /** With `writes` and `atomics`: buffers that the kernel reaches other than by `args`, as through a pointer table. */
  reads?: readonly DeviceBuffer[];
  writes?: readonly DeviceBuffer[];
  atomics?: readonly DeviceBuffer[];
  /** Dynamic shared memory, up to the device's `maxSharedBytes`. */
  sharedBytes?: number;
  /** Each buffer must start on a multiple of this, such as 16 for `float4`. Element alignment is always checked. */
  align?: number;
}

/** Makes `args` required if the kernel declares any parameters. */
export type LaunchOptionsFor<List extends Signature> = LaunchOptions<ArgumentsFor<List>> &
  ([] extends ArgumentsFor<List> ? unknown : { args: ArgumentsFor<List> });

const KEYS = ["grid", "block", "args", "reads", "writes", "atomics", "sharedBytes", "align", "stream"];

function requireAtMost(what: string, value: number, limit: number): void {
  if (value > limit) throw new InputError(`${what} is ${value}, and can be at most ${limit}.`);
}

function declareAll(declared: KernelArguments, use: BufferUse, buffers: readonly unknown[]): BufferArgument[] {
  requireList(`${use}s`, buffers);
  return buffers.length === 0 ? [] : Array.from(buffers, (buffer) => declared.declare(use, buffer));
}

function dimensionsOf(what: string, given: number | readonly number[], limits: Dimensions): Dimensions {
  const sides: readonly unknown[] = Array.isArray(given) ? given : [given];
  if (sides.length < 1 || sides.length > 3) throw new InputError(`A ${what} has one, two or three sides.`);
  return limits.map((limit, index) => {
    const side = index < sides.length ? sides[index] : 1;
    requireWhole(`A side of the ${what}`, side, 1);
    requireAtMost(`The ${what}'s ${"xyz"[index]}`, side, limit);
    return side;
  }) as unknown as Dimensions;
}

/** A kernel of a loaded module, from `module.kernel`. */
export class Kernel<Options extends LaunchOptions<readonly unknown[]> = LaunchOptions> {
  readonly name: string;

  /** @internal */
  constructor(
    private readonly runtime: Runtime,
    name: string,
    private readonly launcher: Launcher,
    private readonly habit: Habit,
    private readonly twin: KernelTwin | undefined,
    private readonly parameters: readonly string[] | undefined,
  ) {
    this.name = name;
  }

  /** Queues the kernel. It counts as touching all of each buffer, unless an argument has `ranges` or `pages`. */
  launch(options: Options): void {
    this.runtime.session.atOneSite(() => this.queue(options));
  }

  private queue(options: LaunchOptions<readonly unknown[]>): void {
    checkOptions("launch", options ?? null, KEYS);
    const { args = [], reads = [], writes = [], atomics = [], sharedBytes = 0, align = 1 } = options;
    const grid = dimensionsOf("grid", options.grid, MAX_GRID);
    const block = dimensionsOf("block", options.block, MAX_BLOCK);
    requireAtMost("The number of threads in a block", block[0] * block[1] * block[2], MAX_THREADS);
    requireWhole("sharedBytes", sharedBytes);
    requireAtMost("sharedBytes", sharedBytes, this.runtime.backend.maxSharedBytes);
    requirePowerOfTwo("align", align);
    requireAtMost("align", align, MAX_ALIGN);
    requireList("args", args);

    const { runtime, name } = this;
    const declared = new KernelArguments(runtime, args);
    if (this.parameters) requireParameters(name, this.parameters, declared.inOrder);
    const launch = {
      grid,
      block,
      args: declared.inOrder,
      reads: declareAll(declared, "read", reads),
      writes: declareAll(declared, "write", writes),
      atomics: declareAll(declared, "atomic", atomics),
    };
    const twin = this.twin && new LaunchedTwin(this.twin, launch, this.habit, runtime.session.recording !== undefined);
    const parameters = declared.parameters();
    const payload = this.launcher({ grid, block, sharedBytes, parameters, twin });
    const stream = streamOf(runtime, options.stream);
    const values = parameters.filter((parameter) => parameter instanceof Uint8Array);
    const extra = values.some(({ length }) => length >= ADDRESS_BYTES)
      ? rawAddresses(runtime, name, values, declared.reads.concat(declared.writes, declared.atomics).flatMap(touchedBy))
      : undefined;
    if (extra === "refused") return;
    const lists = { reads: declared.reads, writes: declared.writes, atomics: declared.atomics };
    call(runtime, { name, ...lists, extra, stream, align }, payload);
  }
}
