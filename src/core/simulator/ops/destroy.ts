// `destroy`, and the implicit destruction of an event or graph whose name is bound again.
import type { NameSpace } from "../../plan/fields.js";
import { InputError, quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { execute } from "../effects.js";
import { Fault } from "../findings.js";
import type { Graph } from "../graphs/graph.js";
import { isLegacy } from "../handles.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { forbidOnCapturingStream, forbidUnsafeCall } from "./capture-rules.js";
import type { Rule } from "./rule.js";

function end(state: State, { stream, event, graph }: CommandOf<"destroy">["subject"], step: Step): void {
  if (state.ownedHandles.size > 0) state.ownedHandles.delete((stream ?? event)!);
  if (event) event.ended = step;
  graph?.forgetLaunches();
}

/** Ends the event or graph that has this name now, if there is one. */
export function destroyPrevious(state: State, space: NameSpace, name: string, step: Step): void {
  const previous = (space === "event" || space === "graph") && state[`${space}s`].previous(name);
  if (!previous) return;
  const command = new CommandOf("destroy", step, { [space]: previous });
  execute(state, command);
  end(state, command.subject, step);
}

/** CUDA's documents say that such memory stays the program's, but see docs/driver.md. */
function warnOfLiveOutput(state: State, { name, body }: Graph, step: Step): void {
  const output = body.outputs.find(({ phase }) => phase === "live");
  if (!output) return;
  const message = `the graph ${quote(name)} is destroyed while its memory ${quote(output.name)} is live, and a driver has then given those bytes to another graph`;
  const fix = `Destroying a graph frees nothing. Free ${quote(output.name)} first, or keep the graph.`;
  state.warn(new Fault("orphaned-graph-memory", message, fix, [output.since, output.created]), step);
}

const SPACES = ["stream", "event", "graph", "stamp", "scope"] as const;

export const destroy: Rule<"destroy"> = {
  resolve(state, op, step) {
    const space = SPACES.find((each) => op[each] !== undefined)!;
    const command = new CommandOf("destroy", step, { [space]: state[`${space}s`].get(op[space]!) });
    if (op.held) {
      if (space !== "event") throw new InputError(`Only an "event" can be "held".`);
      return new CommandOf("destroy", step, {});
    }
    const { stream, graph, scope } = command.subject;
    if (stream && isLegacy(stream)) throw new InputError(`The stream ${quote(stream.name)} cannot be destroyed.`);
    if (graph) forbidUnsafeCall(state, op, "destroying a graph");
    if (stream) forbidOnCapturingStream(state, stream, "a destroy");
    if (!scope || !op.inUse) return command;
    const message = `the loan of ${quote(scope.span.name)} ends while a borrower is still in its scope`;
    throw new Fault("race", message, "Return a promise that settles when the worker has finished.");
  },
  commit(state, { op, step, subject }) {
    if (op.held) return void state.ownedHandles.delete(state.events.get(op.event!));
    const { stream, graph, scope } = subject;
    if (graph) warnOfLiveOutput(state, graph, step);
    end(state, subject, step);
    for (const space of SPACES) if (op[space] !== undefined) state[`${space}s`].delete(op[space]);
    if (scope) state.openScopes.close(scope);
    // A scope that wrote the whole block makes it readable again, even if another write failed meanwhile.
    if (scope?.isWrite && scope.span.bytes === scope.span.block.bytes) scope.span.block.spoiled = false;
    if (stream) state.closeStream(stream);
  },
};
