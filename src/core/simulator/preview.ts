// What an op would do, for a caller that must put ops of its own before it.
import type { Op, OpName } from "../plan/op-table.js";
import { orElse } from "../support/index.js";
import type { Command } from "./command.js";
import type { Span } from "./memory/blocks.js";
import type { Rule } from "./ops/rule.js";
import { RULES } from "./ops/rules.js";
import type { Tick } from "./ordering/timeline.js";
import type { State } from "./state.js";
import { raceOf } from "./work.js";

/** The ops that touch bytes or wait. Resolving one of them has no side effects, unless it has a `verdict`. */
const PREVIEWED = new Set<OpName>([
  "block",
  "free",
  "write",
  "read",
  "fill",
  "copy",
  "call",
  "callback",
  "launch",
  "sync",
]);

/** The command that an op would become. Undefined if the op is not in `PREVIEWED`, or would not run. */
export function previewOf(state: State, op: Op): Command | undefined {
  if (!PREVIEWED.has(op.op) || (op.op === "call" && op.verdict !== undefined)) return undefined;
  const rule = RULES[op.op] as Rule<OpName>;
  return orElse(() => rule.resolve(state, op, { op, line: 0 }, undefined) as Command, undefined);
}

/**
 * A test that is true for all the work that the host waits for in this command, and perhaps more. Undefined if the host
 * does not wait.
 */
export function workAwaitedBy({ order }: State, command: Command): ((work: Tick) => boolean) | undefined {
  const awaited = command.isStaged ? command.stream : command.hostWaits;
  if (awaited === undefined) return undefined;
  if (awaited === "everything" || "gpu" in awaited) return () => true;
  const moments = "timeline" in awaited ? order.awaitedWith(awaited.timeline) : awaited.moment ? [awaited.moment] : [];
  const host = order.hostAfter(moments);
  return (work) => host.follows(work);
}

/** Whether a write by the host would race, or possibly race, with pending work or an open scope. */
export function isContested(state: State, span: Span): boolean {
  return raceOf(span, state.order.host, true) !== undefined || state.openScopes.rivalOf(span, "written") !== undefined;
}
