// How an op becomes a node of a capture or a draft.
import type { Op } from "../../plan/op-table.js";
import { InputError, quote } from "../../support/index.js";
import type { Command } from "../command.js";
import { type Capture, type GraphNode, markOf } from "../graphs/capture.js";
import type { Stream } from "../handles.js";
import type { State } from "../state.js";

type Placed = Pick<Op<"kernel">, "stream" | "into" | "node" | "after">;

export function edgesOf(state: State, op: Op | Placed, draft: Capture): GraphNode[] {
  const { after = [], into } = op as Placed;
  return [...new Set(after)].map((name) => {
    const { node, capture } = state.nodes.get(name);
    if (capture === draft) return node;
    throw new InputError(`The node ${quote(name)} of line ${node.step.line} is not in the draft ${quote(into!)}.`);
  });
}

/** The stream that an op goes on. A draft has one of its own. */
export function queueOf(state: State, op: Placed): Stream {
  if (op.into === undefined) return state.stream(op.stream);
  const draft = state.drafts.get(op.into);
  // Validate the edges now, since bad input must be reported before any finding.
  edgesOf(state, op, draft);
  return draft.origin;
}

export function addNode(state: State, command: Command, capture: Capture): void {
  const { stream, step, after, waits, signals } = command;
  // The driver adds nothing for a wait on an event that is not recorded.
  const isIdleWait = waits !== undefined && !markOf(waits);
  if (after) {
    const node =
      command.kind === "launch"
        ? capture.addChild(step, command.subject.body.nodes, after)
        : capture.add(command, after);
    const { node: name } = command.op as Placed;
    if (name !== undefined) state.nodes.set(name, { node, capture });
  } else if (!signals && !isIdleWait) {
    capture.record(command, stream!, markOf(waits)?.node);
    state.captures.set(stream!, capture);
  }
}
