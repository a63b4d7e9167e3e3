import type { Op, OpName } from "../../plan/op-table.js";
import type { CommandOf, Payload } from "../command.js";
import type { ReadValue } from "../report.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";

/** What is particular to one op. Its accesses, waits and signals are data, which effects.ts carries out. */
export interface Rule<Name extends OpName> {
  /** Builds the command. It checks in the order of `FINDING_KINDS`, and throws a `Fault` before changing anything. */
  resolve(state: State, op: Op<Name>, step: Step, payload: Payload | undefined): CommandOf<Name>;
  /** Binds names and updates the state, once the effects are done. `seen` is what the executor returned. */
  commit?(state: State, command: CommandOf<Name>, seen: ReadValue | void): void;
}
