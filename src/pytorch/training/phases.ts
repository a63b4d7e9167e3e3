import { entryOf } from "../../core/support/index.js";
import { OPTIMIZER_STEP, rangesStarting } from "./optimizer-steps.js";
import { TRACE_ACTION } from "../snapshot.js";
import { countWhile, type Program, rowFreedAt, rowsIn, type Stretch, stretchAt } from "./program.js";
import { setupEnd } from "./setup.js";
import { MARK } from "./stack-marks.js";

export type Phase = "setup" | "forward" | "backward" | "optimizer";

const SCALAR_BYTES = 8;
/** An optimizer may make this many blocks in a row of sizes that no gradient has, as for a list of norms. */
const ODD_BLOCKS = 3;
/** An optimizer makes at most this many blocks for each gradient, counting both state and temporaries. */
const MOST_COPIES = 4;

/**
 * Where an optimizer update with no annotation ends. Its allocations are recognized by their stacks. With no stacks,
 * they are those that have the sizes of gradients, or that come before the gradients are freed.
 */
function unmarkedUpdateEnd(program: Program, pass: Stretch, limit: number): number {
  const { requestedBytes, startEvent, ofEvent } = program.requests;
  const made = rowsIn(program, pass.startEvent, pass.endEvent);
  const sizes = new Set(made.map((row) => requestedBytes[row]));
  let [end, odd, allocations] = [pass.endEvent, 0, 0];
  for (let event = pass.endEvent; event < limit; event++) {
    if (program.actions[event] !== TRACE_ACTION.alloc) {
      const isGradient = startEvent[rowFreedAt(program, event)] > pass.startEvent;
      if (isGradient && startEvent[ofEvent[event]] < pass.endEvent && allocations > 0) return event;
      continue;
    }
    const [bytes, marks] = [requestedBytes[ofEvent[event]], program.marksOf(ofEvent[event])];
    if (marks & MARK.module || (odd > ODD_BLOCKS && allocations > MOST_COPIES * made.length)) break;
    allocations++;
    if (marks & MARK.python ? marks & MARK.optimizer : sizes.has(bytes) && odd <= ODD_BLOCKS)
      [end, odd] = [event + 1, 0];
    else if (bytes > SCALAR_BYTES && !(marks & MARK.python)) odd++;
  }
  return end;
}

/** Says what the program was doing at an event. It looks only at the steps that it is asked about. */
export class Phases {
  readonly updates: readonly Stretch[];
  readonly setupEndEvent: number;
  private readonly forwardStarts = new Map<number, number>();
  private readonly updateEnds = new Map<number, number>();

  constructor(
    private readonly program: Program,
    readonly passes: readonly Stretch[],
    readonly stepEnds: readonly number[],
  ) {
    this.updates = rangesStarting(program, OPTIMIZER_STEP);
    this.setupEndEvent = setupEnd(program, stepEnds, passes.length > 0 ? this.forwardStart(0) : Infinity);
  }

  /** The index of the backward pass that holds this event, or else of the next one. */
  passAfter(event: number): number {
    return countWhile(this.passes, ({ endEvent }) => endEvent <= event);
  }

  /**
   * Where a forward pass starts: at the oldest block that its backward pass frees, among those allocated since the
   * previous backward pass.
   */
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
      const { endEvent } = passes[index];
      const limit = index + 1 < passes.length ? this.forwardStart(index + 1) : program.actions.length;
      const last: Stretch | undefined = updates[countWhile(updates, (update) => update.startEvent <= limit) - 1];
      if (last && last.endEvent >= endEvent) return Math.min(last.endEvent, limit);
      if (last && index + 1 < passes.length && updates.at(-1) !== last) return endEvent;
      return unmarkedUpdateEnd(program, passes[index], limit);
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
}
