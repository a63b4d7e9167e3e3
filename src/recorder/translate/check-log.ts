// Checks what one process did: its logs become ops, which go through the simulator as they are made.
import type { Op, PlanHeader } from "../../core/plan/op-table.js";
import { type Report, Simulator } from "../../core/simulator/index.js";
import { InputError } from "../../core/support/index.js";
import { LogReader } from "../log/reader.js";
import { readSites } from "../places/sites.js";
import { type Dialect, programVoice } from "../wording/index.js";
import { Cuts } from "./work/cuts.js";
import { Footprints } from "./work/footprints.js";
import { KernelNames } from "./kernel-names.js";
import { type Counts, Parts } from "./parts.js";
import { Plan } from "./plan.js";
import { translatorOf } from "./translator.js";

/** The capacity has no real limit, since the driver has already decided which allocations fit. */
const HEADER: PlanHeader = { capacity: 2 ** 52 };
const ENTRIES_BETWEEN_REPORTS = 4096;

export interface CheckLogOptions {
  readonly leaks?: boolean;
  /** These receive the plan as it is made: its header once, then each op. The first op is on line 2. */
  readonly onHeader?: (header: PlanHeader) => void;
  readonly onOp?: (op: Op) => void;
  /** It is called now and then, with a share from 0 to 1. */
  readonly onProgress?: (share: number) => void;
}

export interface LogReport extends Report, Readonly<Counts> {
  readonly omittedRepeats: number;
  /** The files that asked the stand-in for what only a real driver has. */
  readonly needsGpu: readonly string[];
  readonly processId: number;
  readonly command: readonly string[];
  /** Why the log ends before the process did. */
  readonly cutShortBy: string | undefined;
}

/** The log's first allocation says whether the process has loaded PyTorch. */
function dialectOf(stem: string, kernelNames: KernelNames): Dialect {
  const log = new LogReader(`${stem}.calls`);
  try {
    let entry = log.next();
    while (entry && entry.fields.hasPyTorch === undefined) entry = log.next();
    return entry?.fields.hasPyTorch ? "pytorch" : kernelNames.some(/^cupy_/) ? "cupy" : "cuda";
  } finally {
    log.close();
  }
}

/** `stem` is the path of the process's logs, without their endings. */
export function checkLog(stem: string, { leaks, onHeader, onOp, onProgress }: CheckLogOptions = {}): LogReport {
  const sites = readSites(stem);
  const kernelNames = new KernelNames(`${stem}.places`);
  const cuts = kernelNames.hasInnerPointers ? Cuts.read(stem) : new Cuts();
  const voice = programVoice(dialectOf(stem, kernelNames));
  const simulator = new Simulator({ ...HEADER, values: "none", voice, omits: (each) => plan.problems.omits(each) });
  const calls = new LogReader(`${stem}.calls`);
  const footprints = new Footprints(`${stem}.touches`);
  const plan: Plan = new Plan(simulator, onOp);
  const parts = new Parts(plan, sites, kernelNames, footprints, cuts);
  try {
    onHeader?.(HEADER);
    const translate = translatorOf(parts);
    const process = calls.next();
    if (process?.action !== "process") throw new InputError(`The log ${stem}.calls is empty. Is its disk full?`);
    cuts.position = 1;
    for (const entry of calls) {
      cuts.position++;
      translate(entry);
      if (cuts.position % ENTRIES_BETWEEN_REPORTS === 0) onProgress?.(calls.bytesRead / calls.totalBytes);
    }
    plan.site = undefined;
    parts.failures.finish();
    for (const message of sites.troubles) plan.say({ kind: "recorder-trouble", message, fix: "" });
    // A log that was cut short shows no leaks, since the frees may be in the lost part.
    const last = simulator.finish({ leaks: leaks && calls.cutShortBy === undefined });
    plan.problems.drain({ findings: [...last], warnings: [] });
    const { findings, warnings, omittedRepeats } = plan.problems;
    return {
      findings,
      warnings,
      results: [],
      statistics: simulator.statistics,
      ...parts.counts,
      omittedRepeats,
      needsGpu: [...parts.needsGpu],
      processId: process.fields.id,
      command: process.text.split("\0").filter(Boolean),
      cutShortBy: calls.cutShortBy ?? footprints.cutShortBy,
    };
  } finally {
    calls.close();
    footprints.close();
    parts.memory.allocations.dispose();
    simulator.dispose();
  }
}
