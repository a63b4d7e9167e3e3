// What a checked program runs on: this machine's GPUs, or the stand-ins.
import type { Command } from "commander";
import { count, GpuUnavailableError, InputError, parseSize } from "../../core/support/index.js";
import { GpuLoadError, loadAddon } from "../../native-executor/addon/load.js";
import { type Machine, refuseOtherTool } from "../../recorder/launch/index.js";
import { integerOption, parsedOption } from "../options.js";

const MOST_DEVICES = 64;

export interface MachineFlags extends Machine {
  /** False with --no-gpu. */
  gpu: boolean;
  measureAll?: boolean;
}

function parseCapacity(text: string): number {
  const bytes = parseSize(text);
  if (bytes === 0) throw new InputError("a GPU must have at least 1 byte.");
  return bytes;
}

export function addMachineFlags(command: Command): void {
  command
    .option("--measure-all", "measure every launch, even the repeats of a long run on one stream")
    .option("--no-gpu", "run on stand-ins for CUDA's libraries: memory works, and kernels do not run")
    .option(
      "--devices <n>",
      "with --no-gpu, the number of GPUs (default: 1); without, the fewest that this machine must have",
      integerOption("--devices", 1, MOST_DEVICES),
    )
    .option(
      "--capacity <size>",
      "with --no-gpu, each GPU's memory (default: 80GiB)",
      parsedOption("--capacity", parseCapacity),
    )
    .option(
      "--fail-allocation <n>",
      "with --no-gpu, fail the n-th allocation of each process",
      integerOption("--fail-allocation", 1),
    );
}

export function refuseMixedFlags({ gpu, measureAll, capacity, failAllocation }: MachineFlags): void {
  if (!gpu && measureAll) throw new InputError("--measure-all needs a GPU, since with --no-gpu kernels do not run.");
  if (gpu && capacity !== undefined) throw new InputError("--capacity needs --no-gpu.");
  if (gpu && failAllocation !== undefined) throw new InputError("--fail-allocation needs --no-gpu.");
}

export const machineOf = ({ gpu, devices, capacity, failAllocation }: MachineFlags): Machine | undefined =>
  gpu ? undefined : { devices, capacity, failAllocation };

/** It makes no context, which would take memory from the program. */
function countGpus(remedy: string): number {
  try {
    return loadAddon().describeDriver().devices;
  } catch (error) {
    throw error instanceof GpuLoadError ? new GpuUnavailableError(`${error.message}\n  - ${remedy}`) : error;
  }
}

export function requireGpus(wanted = 1): void {
  refuseOtherTool();
  const remedy = "To check the program with no GPU, and without running its kernels, add --no-gpu.";
  const present = countGpus(remedy);
  if (present >= wanted) return;
  throw new GpuUnavailableError(
    `--devices asks for ${wanted} GPUs, and there ${present === 1 ? "is" : "are"} only ${count(present, "GPU")}.\n  - ${remedy}`,
  );
}
