// One piece of work as ops, for a stream or for a graph.
import type { Op } from "../../../core/plan/op-table.js";
import { count, quote } from "../../../core/support/index.js";
import { type RangeLists, rangeOf } from "../memory/ranges.js";
import type { Touches } from "../memory/touches.js";
import type { Stream } from "../order/contexts.js";
import type { Doubts } from "../order/doubts.js";
import type { Plan, Verdict } from "../plan.js";

export type WorkOp = Op<"call" | "callback" | "copy" | "fill" | "record" | "wait">;

export interface Work {
  /** What the user knows it by. */
  readonly name: string;
  /** They run one after another, and name no stream yet. Each goes into the plan once. */
  readonly ops: readonly WorkOp[];
  readonly touches?: Touches;
  /** What is wrong with it, beside its missteps. */
  readonly verdicts?: readonly Verdict[];
}

/** Where an op goes. */
export type Placement = Pick<Op<"call">, "stream" | "into" | "node" | "after" | "site">;

/** The work as one op, whatever it is. */
export function callOf(name: string, touches: Touches): Work {
  return { name, touches, ops: [{ op: "call", name, ...touches.lists }] };
}

function guessedOp({ name, ops, touches }: Work): WorkOp {
  const { reads = [], writes = [], atomics = [], mayRead = [], mayWrite = [] }: RangeLists = touches?.lists ?? {};
  const lists = { mayRead: [...reads, ...mayRead], mayWrite: [...writes, ...atomics, ...mayWrite] };
  return ops[0].op === "callback" ? { op: "callback", ...lists, site: ops[0].site } : { op: "call", name, ...lists };
}

/** Adds the work's ops, and gives how many it added. `placeOf` is given each op's index. */
export function addWork(plan: Plan, work: Work, isGuess: boolean, placeOf: (index: number) => Placement): number {
  const add = (op: WorkOp, index: number): boolean => {
    const { site } = op;
    return plan.add(Object.assign(op, placeOf(index), site === undefined ? undefined : { site }));
  };
  const { ops } = work;
  let index = 0;
  if (!isGuess || !work.touches) while (index < ops.length && add(ops[index], index)) index++;
  if (index === ops.length) return index;
  // The work did run. So if it is in doubt, or the simulator refuses it (as it does a copy onto itself), it goes in as
  // a guess, which still counts for order.
  add(guessedOp(work), index);
  return index + 1;
}

/** Adds the findings and warnings that the work's addresses have shown. */
export function reportMissteps(plan: Plan, { name, touches, verdicts }: Work, stream: Stream, site?: string): void {
  verdicts?.forEach((verdict) => plan.say({ ...verdict, site }));
  for (const [owner, { kind, start, end, isDormant }] of touches?.missteps ?? []) {
    const about = { name, about: [owner.name], site };
    const verb = `${name} ${kind === "reads" ? "reads" : "writes"}`;
    if (isDormant) {
      const message = `${verb} ${quote(owner.name)}, which a graph allocates, while it is not allocated`;
      plan.say({ ...about, kind: "use-after-free", message, fix: "Use it between that graph's launch and its free." });
    } else if (start < owner.start) {
      const message = `${verb} ${count(owner.start - start, "byte")} before the start of ${quote(owner.name)}`;
      plan.say({ ...about, kind: "out-of-bounds", message, fix: "Look for an index or an offset below zero." });
    } else {
      plan.add({ op: "call", name, [kind]: [rangeOf(owner, start, end)], stream: stream.name, site });
    }
  }
  for (const [into, from] of touches?.overruns ?? []) {
    plan.say({
      kind: "possible-overrun",
      name,
      message: `${name} runs on from the end of ${quote(from.name)} into ${quote(into.name)}, which it was not given`,
      fix: "Check its bounds. It is no mistake if it loads the second one's address from memory.",
      about: [from.name, into.name],
      site,
    });
  }
}

export function queue({ plan, doubts }: { plan: Plan; doubts: Doubts }, work: Work, stream: Stream): void {
  reportMissteps(plan, work, stream);
  addWork(plan, work, doubts.has(stream), () => ({ stream: stream.name }));
}
