// What a report adds if the program ran on the stand-ins.
import { count } from "../../core/support/index.js";
import type { Machine, ProgramEnd } from "../../recorder/launch/index.js";
import type { LogReport } from "../../recorder/translate/check-log.js";

export interface WithoutGpu {
  readonly noGpu: true;
  /** What a reader must know about a run with no GPU. These are not warnings. */
  readonly notes: readonly string[];
  /** The most allocations that any one process made, which is the highest --fail-allocation that has an effect. */
  readonly allocations: number;
  /** How many allocations --fail-allocation failed: at most one in each process. */
  readonly failedOnPurpose: number;
}

const NO_KERNELS =
  "Kernels did not run, since there is no GPU. Their indices were not checked, and their outputs hold old bytes.";
const NO_RESULTS = "A test of a kernel's result cannot pass here. Skip such tests when there is no GPU.";

const NO_SIZES = "If a call was refused for a size that a kernel computes, that is no mistake of the program's.";

function failureNote(wanted: number, allocations: number, failedOnPurpose: number): string {
  if (failedOnPurpose > 0) {
    return `Allocation ${wanted} was failed on purpose in ${count(failedOnPurpose, "process", "processes")}.`;
  }
  return `No allocation was failed: no process made ${count(wanted, "allocation")}. The most was ${allocations}.`;
}

export function withoutGpuOf({ failAllocation }: Machine, end: ProgramEnd, logs: readonly LogReport[]): WithoutGpu {
  const allocations = logs.reduce((most, log) => Math.max(most, log.allocations), 0);
  const failedOnPurpose = logs.reduce((total, log) => total + log.failedOnPurpose, 0);
  const withKernels = logs.filter((log) => log.launches + log.graphLaunches > 0);
  const mayMissResults = end.exitCode !== 0 && withKernels.length > 0;
  const mayMissSizes = withKernels.some((log) => log.findings.some(({ kind }) => kind === "invalid-call"));
  const notes = [
    NO_KERNELS,
    ...(mayMissResults ? [NO_RESULTS] : []),
    ...(mayMissSizes ? [NO_SIZES] : []),
    ...(failAllocation === undefined ? [] : [failureNote(failAllocation, allocations, failedOnPurpose)]),
  ];
  return { noGpu: true, notes, allocations, failedOnPurpose };
}
