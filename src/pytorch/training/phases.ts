import { OPTIMIZER_STEP, rangesStarting } from "./annotated-steps.js";
import type { BackwardPass } from "./backward-passes.js";
import { TRACE_ACTION } from "../snapshot.js";
import { countWhile, gapsOf, median, type Program, rowFreedAt, rowsIn, type Stretch, stretchAt } from "./program.js";
import { MARK } from "./stack-marks.js";
import { entryOf } from "../../core/support/index.js";

export type Phase = "setup" | "forward" | "backward" | "optimizer";

/** Of cuBLAS on newer and older GPUs, and of cuBLASLt. The first product of matrices makes them, and they stay. */
export const WORKSPACE_BYTES = [32 * 2 ** 20, 8_519_680, 2 ** 20];
const SCALAR_BYTES = 8;
/** An optimizer may make this many blocks in a row of sizes that no gradient has, as for a list of norms. */
const ODD_BLOCKS = 3;

/** Says what the program was doing at an event. It looks only at the steps that it is asked about. */
export class Phases {
  readonly updates: readonly Stretch[];
  readonly setupEndEvent: number;
  private readonly forwardStarts = new Map<number, number>();
  private readonly updateEnds = new Map<number, number>();

  constructor(
    private readonly program: Program,
    readonly passes: readonly BackwardPass[],
    readonly stepEnds: readonly number[],
  ) {
    this.updates = rangesStarting(program, OPTIMIZER_STEP);
    this.setupEndEvent = this.findSetupEnd();
  }

  /** The index of the backward pass that holds this event, or else of the next one. */
  passAfter(event: number): number {
    return countWhile(this.passes, ({ endEvent }) => endEvent <= event);
  }

  /** When the oldest block was made that a backward pass frees, of those since the pass before. */
  forwardStart(index: number): number {
    return entryOf(this.forwardStarts, index, () => {
      const pass = this.passes[index];
      const since = this.passes[index - 1]?.endEvent ?? 0;
      let oldest = pass.startEvent;
      for (let event = pass.startEvent; event < pass.endEvent; event++) {
        const start = this.program.requests.startEvent[rowFreedAt(this.program, event)];
        if (start >= since && start < oldest) oldest = start;
      }
      return oldest;
    });
  }

  /** Where the work on a pass's gradients ends: clipping, and the optimizer. */
  updateEnd(index: number): number {
    return entryOf(this.updateEnds, index, () => {
      const { program, passes, updates } = this;
      const { startEvent, endEvent } = passes[index];
      const limit = index + 1 < passes.length ? this.forwardStart(index + 1) : program.actions.length;
      const last: Stretch | undefined = updates[countWhile(updates, (update) => update.startEvent <= limit) - 1];
      if (last && last.endEvent >= endEvent) return Math.min(last.endEvent, limit);
      if (last && index + 1 < passes.length && updates.at(-1) !== last) return endEvent;
      // With nothing else to go by, an optimizer's blocks are as large as gradients.
      const { requestedBytes, ofEvent } = program.requests;
      const sizes = new Set(rowsIn(program, startEvent, endEvent).map((row) => requestedBytes[row]));
      let [end, odd] = [endEvent, 0];
      for (let event = endEvent; event < limit && odd <= ODD_BLOCKS; event++) {
        if (program.actions[event] !== TRACE_ACTION.alloc) continue;
        const [bytes, marks] = [requestedBytes[ofEvent[event]], program.marksOf(ofEvent[event])];
        if (marks & MARK.module) break;
        const fits = marks & MARK.python ? marks & MARK.optimizer : sizes.has(bytes);
        if (fits) [end, odd] = [event + 1, 0];
        else if (bytes > SCALAR_BYTES && !(marks & MARK.python)) odd++;
      }
      return end;
    });
  }

  /** `event` is an allocation's, or a failed request's. */
  at(event: number): Phase | null {
    const { program, passes } = this;
    if (event < 0) return null;
    if (stretchAt(passes, event)) return "backward";
    const marks = program.marksOf(program.requests.ofEvent[event]);
    if (marks & MARK.backward) return "backward";
    if (marks & MARK.optimizer) return event < this.setupEndEvent ? "setup" : "optimizer";
    if (marks & MARK.module) return "forward";
    const next = this.passAfter(event);
    if (next < passes.length && event >= this.forwardStart(next)) return "forward";
    if (stretchAt(this.updates, event) || (next > 0 && event < this.updateEnd(next - 1))) return "optimizer";
    if (event < this.setupEndEvent || marks & MARK.model) return "setup";
    return passes.length > 0 || this.stepEnds.length > 0 ? "forward" : null;
  }

  /** The first step is about as long as the others. It starts after the last block that stays, workspaces aside. */
  private findSetupEnd(): number {
    const { program, passes, stepEnds } = this;
    const { startEvent, freedEvent, requestedBytes } = program.requests;
    const firstEnd = Math.min(passes.at(0)?.startEvent ?? Infinity, stepEnds.at(0) ?? Infinity);
    if (program.hasStacks) {
      for (let row = 0; row < startEvent.length && startEvent[row] < firstEnd; row++) {
        if (startEvent[row] >= 0 && program.marksOf(row) & MARK.module) return startEvent[row];
      }
    }
    if (passes.length > 0 && passes[0].startEvent === firstEnd) return this.forwardStart(0);
    if (stepEnds.length < 2) return 0;
    const rows = rowsIn(program, 0, stepEnds[0]);
    const stepRows = median(gapsOf(stepEnds.slice(0, 4).map((end) => rowsIn(program, 0, end).length)));
    const stays = (row: number): boolean => freedEvent[row] >= stepEnds[1];
    let end = Math.max(rows.length - stepRows, 0);
    const isWorkspace = (at: number): boolean =>
      WORKSPACE_BYTES.includes(requestedBytes[rows[at]]) &&
      rows.slice(Math.max(at - 2, 0), at).some((row) => !stays(row));
    while (end > 0 && (!stays(rows[end - 1]) || isWorkspace(end - 1))) end--;
    return end > 0 ? startEvent[rows[end - 1]] + 1 : 0;
  }
}
