import type { Finding, Place, RunStatistics } from "../../core/simulator/index.js";
import { count, InputError, requireFlag, requireFunction } from "../../core/support/index.js";
import type { Device } from "../../device/device.js";
import { simulate, type SimulateOptions } from "../../device/simulated/simulate.js";

export interface InjectionOptions extends SimulateOptions {
  /** Also refuses every allocation after the chosen one, so that a retry fails too. */
  readonly keepRefusing?: boolean;
}

export interface InjectionRun {
  /** Which allocation was refused, counted from 1. It is 0 in the first run, where none is. */
  readonly refused: number;
  /** The op of the refused allocation. */
  readonly place?: Place;
  /** What the function threw. It is absent if the function coped. */
  readonly error?: unknown;
  /** What was live when the function ended. */
  readonly leaks: readonly Finding[];
  /** Every finding but the refusals. */
  readonly findings: readonly Finding[];
  readonly statistics: RunStatistics;
}

export interface InjectionReport {
  /** How many allocations the function makes when none is refused. */
  readonly allocations: number;
  readonly runs: readonly InjectionRun[];
}

type Work = (device: Device) => unknown;

/** Runs `work` and disposes of its result, since what it returns to its caller is not a leak. */
async function finish(work: Work, device: Device): Promise<{ error?: unknown }> {
  try {
    const result = (await work(device)) as Partial<Disposable> | undefined;
    result?.[Symbol.dispose]?.();
    return {};
  } catch (error) {
    return { error };
  }
}

async function runRefusing(refused: number, work: Work, { keepRefusing, ...options }: InjectionOptions) {
  let allocations = 0;
  /** Where the refusals' own findings stand among the device's. */
  const refusalIndices = new Set<number>();
  const refuseAllocation = (): boolean => {
    allocations++;
    const refuses = refused > 0 && (keepRefusing ? allocations >= refused : allocations === refused);
    if (refuses) refusalIndices.add(device.findings.length);
    return refuses;
  };
  // Recording is what gives each leak its file and line.
  const device = simulate({ record: true, ...options, refuseAllocation });
  const ending = await finish(work, device);
  const { statistics } = device;
  const place = device.findings.find((_finding, index) => refusalIndices.has(index))?.places[0];
  const findings = device.findings.filter((_finding, index) => !refusalIndices.has(index));
  return { allocations, run: { refused, place, ...ending, leaks: device.close(), findings, statistics } };
}

/**
 * Runs `work` on a new simulated device with nothing refused, then with its first allocation refused, then its second,
 * and so on. It reports what each run leaked. An error in the first run is rethrown.
 */
export async function injectAllocationFailures(
  work: (device: Device) => unknown,
  options: InjectionOptions = {},
): Promise<InjectionReport> {
  requireFunction("What injectAllocationFailures takes", work);
  requireFlag("keepRefusing", options.keepRefusing ?? false);
  const { run: first, allocations } = await runRefusing(0, work, options);
  if ("error" in first) throw first.error;
  if (allocations === 0) {
    throw new InputError("The function allocated nothing on the device that it was given. Does it use another one?");
  }

  const runs = [first];
  for (let refused = 1; refused <= allocations; refused++) {
    const { run, allocations: reached } = await runRefusing(refused, work, options);
    if (reached < refused) {
      throw new InputError(
        `The function made ${count(allocations, "allocation")} at first, but only ${reached} in a later run. ` +
          "It must keep nothing from one call to the next.",
        { cause: run.error },
      );
    }
    runs.push(run);
  }
  return { allocations, runs };
}
