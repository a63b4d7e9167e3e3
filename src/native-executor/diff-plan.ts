import { parsePlan } from "../core/plan/reader.js";
import { validateDevice } from "../core/plan/validate.js";
import { checkOptions, describeValue, InputError } from "../core/support/index.js";
import type { Comparison } from "./compare/comparison.js";
import { compareOnGpu } from "./compare/on-gpu.js";
import type { GpuInfo } from "./gpu-info.js";
import { Gpu } from "./gpu.js";

export interface DiffOptions {
  /** The simulated device's bytes. By default, what the plan's header says, or else 80 GiB. */
  readonly capacity?: number;
}

/** Runs a plan's text on the simulator and on GPU 0, and compares them. With no GPU it throws `GpuUnavailableError`. */
export function diffPlan(text: string, options: DiffOptions = {}): Comparison & { readonly gpu: GpuInfo } {
  if (typeof text !== "string") throw new InputError(`diffPlan takes a plan's text, not ${describeValue(text)}.`);
  checkOptions("diffPlan", options, ["capacity"]);
  const { capacity } = options;
  validateDevice({ capacity }, "the options");
  const { header, steps } = parsePlan(text);
  const gpu = new Gpu();
  try {
    const plan = { header: { ...header, capacity: capacity ?? header.capacity }, steps };
    return { ...compareOnGpu(gpu, plan), gpu: gpu.info };
  } finally {
    gpu.close();
  }
}
