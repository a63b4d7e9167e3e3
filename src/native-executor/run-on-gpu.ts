import type { ByteSource } from "../core/io/byte-source.js";
import { type Command, type PlanRunOptions, type ReadValue, type Report, runSource } from "../core/simulator/index.js";
import type { Divergence } from "./compare/divergence.js";
import { DriverGuard, lastWait } from "./compare/guard.js";
import { openExecutor } from "./compare/on-gpu.js";
import type { GpuInfo } from "./gpu-info.js";
import { Gpu } from "./gpu.js";

export interface GpuReport extends Report {
  readonly gpu: GpuInfo;
  /** The driver's error, if it failed on an op that the simulator allowed. Later reads have no value. */
  readonly divergences: readonly Divergence[];
}

/** The findings come from the simulator, and the value of each `read` from the GPU. */
export async function runPlanOnGpu(source: ByteSource, options: PlanRunOptions = {}): Promise<GpuReport> {
  const gpu = new Gpu();
  try {
    const inner = openExecutor(gpu);
    const guard = new DriverGuard();
    const execute = (command: Command): ReadValue => {
      guard.line = command.step.line;
      // Return an empty value, not undefined, or the simulator would fill in its own.
      return guard.attempt(() => inner.execute(command)) ?? {};
    };
    try {
      const report = await runSource(source, { ...options, executor: { execute } });
      execute(lastWait(guard.line));
      return { ...report, gpu: gpu.info, divergences: guard.failure ? [guard.failure] : [] };
    } finally {
      inner.close();
    }
  } finally {
    gpu.close();
  }
}
