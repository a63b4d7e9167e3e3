import type { ByteSource } from "../io/byte-source.js";
import { textChunksOf } from "../io/text-source.js";
import type { Op, PlanHeader } from "../plan/op-table.js";
import { PlanReader } from "../plan/reader.js";
import { validateDevice, validateOp } from "../plan/validate.js";
import { checkOptions, InputError } from "../support/index.js";
import type { OpResult, Report } from "./report.js";
import { Simulator } from "./simulator.js";
import type { SimulatorOptions } from "./state.js";

export interface RunOptions {
  /** The simulated device's memory in bytes. By default, what the plan's header says, or else 80 GiB. */
  readonly capacity?: number;
  /** Whether the device can reach pageable host memory. By default, what the header says, or else false. */
  readonly pageableAccess?: boolean;
  /** Whether the host may touch managed memory while kernels run. By default, what the header says, or else true. */
  readonly concurrentManaged?: boolean;
  /** Report what is still live at the end. */
  readonly leaks?: boolean;
}

const RUN_OPTIONS = ["capacity", "pageableAccess", "concurrentManaged", "leaks"] satisfies (keyof RunOptions)[];

export interface PlanRunOptions extends RunOptions, SimulatorOptions {
  /** Leaves `results` empty, for a caller that wants only the findings. */
  readonly dropResults?: boolean;
}

/** One plan on its way through a simulator, as text or as ops. */
export class PlanRun {
  private readonly results: OpResult[] = [];
  private started: Simulator | undefined;
  private reader: PlanReader | undefined;
  private lastLine = 1;

  constructor(private readonly options: PlanRunOptions = {}) {
    const { capacity, pageableAccess, concurrentManaged } = options;
    validateDevice({ capacity, pageableAccess, concurrentManaged }, "the options");
  }

  get simulator(): Simulator {
    return this.started ?? this.start({});
  }

  pushText(text: string): void {
    this.reader ??= new PlanReader({ header: (header) => this.start(header), op: (op, line) => this.apply(op, line) });
    this.reader.push(text);
  }

  /** By default, each op stands on the line after the one before, and the first on line 2. */
  pushOp(op: Op, line = this.lastLine + 1): void {
    this.apply(validateOp(op, line), (this.lastLine = line));
  }

  finish(): Report {
    this.reader?.end();
    const findings = this.simulator.finish(this.options);
    const { state, statistics } = this.simulator;
    return { findings, warnings: state.warnings, results: this.results, statistics };
  }

  dispose(): void {
    this.started?.dispose();
  }

  private start(header: PlanHeader): Simulator {
    const {
      capacity = header.capacity,
      pageableAccess = header.pageableAccess,
      concurrentManaged = header.concurrentManaged,
    } = this.options;
    return (this.started = new Simulator({ ...this.options, capacity, pageableAccess, concurrentManaged }));
  }

  private apply(op: Op, line: number): void {
    const result = this.simulator.apply(op, line)?.result;
    if (result && !this.options.dropResults) this.results.push(result);
  }
}

/**
 * Checks a plan, given as its text or as ops; the op at index `i` then stands on line `i + 2`.
 * Bad input throws an `InputError` with its line.
 */
export function runPlan(plan: string | Iterable<Op>, options: RunOptions = {}): Report {
  if (typeof plan !== "string" && (ArrayBuffer.isView(plan) || !(Symbol.iterator in Object(plan)))) {
    throw new InputError("runPlan takes a plan's text, or a list of ops. For bytes, use runPlanStream.");
  }
  checkOptions("runPlan", options, RUN_OPTIONS);
  const run = new PlanRun(options);
  try {
    if (typeof plan === "string") run.pushText(plan);
    else for (const op of plan) run.pushOp(op);
    return run.finish();
  } finally {
    run.dispose();
  }
}

/** Checks a plan file as it arrives: gzipped or not, UTF-8 or UTF-16. */
export async function runPlanStream(source: ByteSource, options: RunOptions = {}): Promise<Report> {
  checkOptions("runPlanStream", options, RUN_OPTIONS);
  return runSource(source, options);
}

/** Like `runPlanStream`, but also takes the internal options. */
export async function runSource(source: ByteSource, options: PlanRunOptions): Promise<Report> {
  const run = new PlanRun(options);
  try {
    for await (const text of textChunksOf(source)) run.pushText(text);
    return run.finish();
  } finally {
    run.dispose();
  }
}
