import type { Op, PlanHeader } from "../plan/op-table.js";
import { validateDevice, validateOp } from "../plan/validate.js";
import { checkOptions, InputError, requireFlag, requireWhole } from "../support/index.js";
import type { Finding, OpResult, RunStatistics, Warning } from "./report.js";
import { Simulator } from "./simulator.js";

export interface CheckerOptions extends PlanHeader {
  /** With false, a `read` has no `hex` or `digest`, which saves computing them. The findings are the same. */
  readonly values?: boolean;
}

/** What became of one op. */
export interface CheckedOp {
  readonly line: number;
  /** False if it was skipped, for a finding of its own or of an earlier op. */
  readonly ran: boolean;
  readonly findings: readonly Finding[];
  readonly warnings: readonly Warning[];
  /** For a `reserve`, `read` or `check` that ran. */
  readonly result?: OpResult;
}

const copyOfItem = (item: unknown): unknown => (typeof item === "object" ? { ...item } : item);

/** A later finding may show the op, and the caller may have reused its object and its lists by then. */
function copyOf(op: Op): Op {
  const copy: Record<string, unknown> = { ...op };
  for (const key in copy) if (Array.isArray(copy[key])) copy[key] = copy[key].map(copyOfItem);
  return copy as Op;
}

/** Checks ops one at a time, for a tool that wants each op's findings at once. It does not keep the findings. */
export class Checker implements Disposable {
  readonly #simulator: Simulator;
  #lastLine = 1;
  #isOpen = true;

  constructor(options: CheckerOptions = {}) {
    checkOptions("Checker", options, ["capacity", "pageableAccess", "concurrentManaged", "values"]);
    const { values = true, ...header } = options;
    requireFlag("values", values);
    validateDevice(header, "the options");
    this.#simulator = new Simulator({ ...header, values: values ? "promised" : "none" });
  }

  /**
   * By default the op stands on the line after the last one, and the first on line 2, as in a plan.
   * Bad input throws an `InputError` and changes nothing.
   */
  apply(op: Op, line = this.#lastLine + 1): CheckedOp {
    const simulator = this.#open();
    requireWhole("An op's line", line, this.#lastLine + 1);
    const command = simulator.apply(copyOf(validateOp(op, line)), line);
    this.#lastLine = line;
    const [findings, warnings] = [simulator.state.findings.splice(0), simulator.state.warnings.splice(0)];
    return { line, ran: command !== undefined, findings, warnings, result: command?.result };
  }

  get statistics(): RunStatistics {
    return this.#simulator.statistics;
  }

  /** Returns the findings that only the end shows: captures left open and, if asked for, leaks. No op may follow. */
  finish(options: { readonly leaks?: boolean } = {}): readonly Finding[] {
    checkOptions("finish", options, ["leaks"]);
    const findings = this.#open().finish(options);
    this.#isOpen = false;
    return findings;
  }

  /** Releases the checker without the checks of `finish`. */
  dispose(): void {
    this.#isOpen = false;
    this.#simulator.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #open(): Simulator {
    if (!this.#isOpen) throw new InputError("This checker has finished.");
    return this.#simulator;
  }
}
