// `destroy`, and the like end of whatever loses its name to something new.
import type { NameSpace } from "../../plan/fields.js";
import { quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { execute } from "../effects.js";
import { Fault } from "../findings.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { forbidOnCapturingStream } from "./capture-rules.js";
import type { Rule } from "./rule.js";

/** Lets the executor drop the event or graph that has this name now, if there is one. */
export function destroyPrevious(state: State, space: NameSpace, name: string, step: Step): void {
  const previous = state.executor && (space === "event" || space === "graph") && state[`${space}s`].previous(name);
  if (previous) execute(state, new CommandOf("destroy", step, { [space]: previous }));
}

const SPACES = ["stream", "event", "graph", "stamp", "scope"] as const;

export const destroy: Rule<"destroy"> = {
  resolve(state, op, step) {
    const space = SPACES.find((each) => op[each] !== undefined)!;
    const command = new CommandOf("destroy", step, { [space]: state[`${space}s`].get(op[space]!) });
    const { stream, scope } = command.subject;
    if (stream) forbidOnCapturingStream(state, stream, "a destroy");
    if (!scope || !op.inUse) return command;
    const message = `the loan of ${quote(scope.span.name)} ends while a borrower is still in its scope`;
    throw new Fault("race", message, "Return a promise that settles when the worker has finished.");
  },
  commit(state, { op, subject: { stream, scope } }) {
    for (const space of SPACES) if (op[space] !== undefined) state[`${space}s`].delete(op[space]);
    if (scope) state.openScopes.close(scope);
    // What the host wrote in a scope outlasts any write that failed meanwhile.
    if (scope?.isWrite && scope.span.bytes === scope.span.block.bytes) scope.span.block.spoiled = false;
    if (!stream) return;
    state.order.close(stream.timeline);
    state.liveStreams--;
  },
};
