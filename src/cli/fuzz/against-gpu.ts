import type { Plan } from "../../core/plan/reader.js";
import { InputError, UnsupportedError } from "../../core/support/index.js";
import { compareOnGpu, type CompareOptions } from "../../native-executor/compare/on-gpu.js";
import { describeDriver } from "../../native-executor/gpu-info.js";
import { Gpu, ignoringDriverErrors } from "../../native-executor/gpu.js";
import { coverageOf, modelOf } from "../../testing/fuzz/against-model.js";
import type { Verdict } from "../../testing/fuzz/verdict.js";
import { orRefusal } from "../../testing/plans/bad-input.js";
import { withDelays } from "./delays.js";
import type { Opponent } from "./messages.js";

/** More than a generated plan frees, so that no `free` waits for the GPU and hides a missing order. */
const HOLD_FREED_BYTES = 16 * 2 ** 20;

export interface GpuCheckOptions {
  /** With none, nothing is delayed. */
  readonly delaySeed?: number;
  /** Measuring coverage runs the naive model, so it is only for small plans. */
  readonly withCoverage?: boolean;
  /** Stands between the delays and the real executor. */
  readonly wrap?: CompareOptions["wrap"];
}

/** Runs a plan of well-formed ops on the simulator and on the GPU, and gives the first divergence. */
export function checkAgainstGpu(gpu: Gpu, plan: Plan, options: GpuCheckOptions = {}): Verdict {
  const { delaySeed, withCoverage } = options;
  const wrap: CompareOptions["wrap"] = (real) => {
    const executor = options.wrap?.(real) ?? real;
    return delaySeed === undefined ? executor : withDelays(executor, real.delay.bind(real), delaySeed, plan);
  };
  // One run in four frees at once, as `diff` does, so that reused addresses are tested too.
  const holdFreedBytes = (delaySeed ?? 0) % 4 === 0 ? 0 : HOLD_FREED_BYTES;
  const comparison = orRefusal(() => compareOnGpu(gpu, plan, { wrap, holdFreedBytes }));
  if (comparison instanceof InputError) return { refusal: `Line ${comparison.line}: ${comparison.message}` };
  const [first] = comparison.divergences;
  return {
    mismatch: first && { kind: first.kind, line: first.line, message: first.message },
    coverage: withCoverage ? { ...coverageOf(modelOf(plan, { values: false })), ...comparison.reads } : undefined,
  };
}

/**
 * The driver carves small allocations out of large slabs, and drops a slab as soon as it is empty. One byte of each kind,
 * never freed, saves each plan the milliseconds that a new slab costs.
 */
function holdSlabs(gpu: Gpu): void {
  const { addon, info } = gpu;
  const stream = addon.openStream(gpu.context(0).native, "non-blocking");
  const usable = { device: true, pinned: true, managed: info.features.managed, async: info.features.memoryPools };
  for (const kind of ["device", "pinned", "managed", "async"] as const)
    if (usable[kind]) addon.allocate(stream, kind, 1);
}

/** The GPU stays open until the process ends. */
export function gpuOpponent(): Opponent {
  const gpu = new Gpu();
  ignoringDriverErrors(() => holdSlabs(gpu));
  const { info } = gpu;
  return {
    gpu: info.standIn ? "a stand-in driver, which is no GPU" : `${info.name} (${describeDriver(info)})`,
    check(plan, task) {
      try {
        const verdict = checkAgainstGpu(gpu, plan, { delaySeed: task.delaySeed, withCoverage: !("plan" in task) });
        return { verdict, isSpent: verdict.mismatch?.kind === "driver-error" && gpu.isBroken() };
      } catch (error) {
        if (!(error instanceof UnsupportedError)) throw error;
        return { verdict: { unsupported: error.message } };
      }
    },
  };
}
