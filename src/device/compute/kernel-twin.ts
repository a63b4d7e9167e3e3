import type { HostArray } from "../../core/dtypes/dtypes.js";
import type { Patch, SparseTwin } from "../../core/simulator/index.js";
import { requireSynchronous } from "../../core/support/index.js";
import { type Argument, type BufferArgument, valueOf } from "./kernel-arguments.js";
import type { KernelTwin, TwinLaunch } from "./kernel-types.js";
import { touchedBy } from "./operands.js";
import { Elements } from "./twin/elements.js";
import { TwinRun } from "./twin/run.js";
import type { Habit } from "./twin/sweeps.js";

/** A launch as its twin sees it. `reads`, `writes` and `atomics` hold the buffers that are not arguments. */
export interface DeclaredLaunch
  extends Pick<TwinLaunch, "grid" | "block">, Record<"reads" | "writes" | "atomics", readonly BufferArgument[]> {
  readonly args: readonly Argument[];
}

const isKnown = ({ use, operand }: BufferArgument): boolean =>
  use === "write" || touchedBy(operand).every((span) => span.load().state === "known");

/**
 * Arguments with equal keys share one array, so an output that is passed twice is one array. An input has no key: it
 * gets an array of its own, with the values from before the launch.
 */
function sharingKeyOf({ use, operand: { target, dtype, parts } }: BufferArgument): string | undefined {
  return use === "read" || parts ? undefined : `${target.block.name} ${target.offset} ${target.bytes} ${dtype}`;
}

/** A kernel's twin, bound to the arguments of one launch. In a graph it runs again at each launch of the graph. */
export class LaunchedTwin implements SparseTwin {
  constructor(
    private readonly twin: KernelTwin,
    private readonly launch: DeclaredLaunch,
    private readonly habit: Habit,
    readonly isRecorded: boolean,
  ) {}

  run(): Patch[] | undefined {
    const { grid, block, args, reads, writes, atomics } = this.launch;
    const all = args.filter((argument) => "use" in argument).concat(reads, writes, atomics);
    if (!all.every(isKnown)) return undefined;
    const buffers: Elements[] = [];
    const places = new Map<unknown, number>();
    const placeOf = all.map((argument) => {
      const key = sharingKeyOf(argument) ?? argument;
      if (!places.has(key)) places.set(key, buffers.push(new Elements(argument.operand, argument.use !== "read")) - 1);
      return places.get(key)!;
    });
    const threads = grid[0] * grid[1] * grid[2] * block[0] * block[1] * block[2];
    const values = (): (number | bigint)[] =>
      args.flatMap((argument) =>
        "type" in argument && argument.type !== "bytes" ? (valueOf(argument) as number | bigint) : [],
      );
    return new TwinRun(buffers, { threads, habit: this.habit, values }, (arrays) => {
      let taken = 0;
      const next = (): HostArray => arrays[placeOf[taken++]];
      const parameters = args.map((argument) => ("use" in argument ? next() : valueOf(argument)));
      const launch: TwinLaunch = {
        grid,
        block,
        reads: reads.map(next),
        writes: writes.map(next),
        atomics: atomics.map(next),
      };
      requireSynchronous(this.twin(...([...parameters, launch] as never[])), "A kernel's twin must not be async.");
    }).patches();
  }
}
