import { threadOf } from "../../core/plan/op-table.js";
import type { Plan } from "../../core/plan/reader.js";
import type { Executor } from "../../core/simulator/index.js";
import { GpuUnavailableError } from "../../core/support/index.js";
import { DriverError } from "../addon/driver-error.js";
import { type ExecutorOptions, GpuExecutor } from "../executor/executor.js";
import type { Gpu } from "../gpu.js";
import { compareWith, type Comparison } from "./comparison.js";
import { withoutLeftoverAdvice } from "./leftover-advice.js";
import { PIECE_BYTES, type Witness } from "./witness.js";

export interface CompareOptions extends ExecutorOptions {
  /**
   * Wraps the GPU's executor in one that the simulator drives instead, and that passes commands on. It is called once
   * for each comparison. The bytes to compare still come from the original.
   */
  readonly wrap?: (executor: GpuExecutor) => Executor;
}

// One buffer serves all comparisons. They are synchronous, and most are too short to be worth an allocation.
let piece: Uint8Array | undefined;

export function openExecutor(gpu: Gpu, options?: ExecutorOptions): GpuExecutor {
  try {
    return new GpuExecutor(gpu, options);
  } catch (error) {
    throw error instanceof DriverError ? new GpuUnavailableError(`The GPU takes no work: ${error.message}.`) : error;
  }
}

/** Lends `use` the GPU as a witness for one plan, and then releases all that the plan made. */
export function withGpuWitness<Result>(gpu: Gpu, options: CompareOptions, use: (witness: Witness) => Result): Result {
  const executor = openExecutor(gpu, options);
  try {
    return use({
      executor: withoutLeftoverAdvice(options.wrap?.(executor) ?? executor, executor),
      addressOf: (memory) => executor.resources.allocations.of(memory).address,
      look({ offset, bytes }, region, read) {
        const target = (piece ??= new Uint8Array(PIECE_BYTES)).subarray(0, bytes);
        if (read) executor.load(region, target, read.stream, offset, threadOf(read.op));
        else executor.loadAtEnd(region, target, offset);
        return target;
      },
    });
  } finally {
    executor.close();
  }
}

/** After a "driver-error", ask `gpu.isBroken()` before the next plan. */
export function compareOnGpu(gpu: Gpu, plan: Plan, options: CompareOptions = {}): Comparison {
  return withGpuWitness(gpu, options, (witness) => compareWith(witness, plan));
}
