import type { Op, OpName } from "../../plan/op-table.js";
import type { CommandOf, Payload } from "../command.js";
import type { ReadValue } from "../report.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";

/** What is particular to one op. Its accesses, waits and signals are data, which effects.ts carries out. */
export interface Rule<Name extends OpName> {
  /** Checks in the order of `FINDING_KINDS`, and throws a `Fault` before it changes anything. */
  resolve(state: State, op: Op<Name>, step: Step, payload: Payload | undefined): CommandOf<Name>;
  /** Binds names and keeps the books, once the effects are done. `seen` is the executor's answer. */
  commit?(state: State, command: CommandOf<Name>, seen: ReadValue | void): void;
}
