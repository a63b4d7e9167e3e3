// `capture`, `capture-mode`, `end-capture`, `draft` and `instantiate`.
import { type Op, threadOf } from "../../plan/op-table.js";
import { quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { execute } from "../effects.js";
import type { Fault } from "../findings.js";
import { advice } from "../fixes.js";
import { Capture } from "../graphs/capture.js";
import { Graph, GraphBody } from "../graphs/graph.js";
import { isLegacy, type Stream } from "../handles.js";
import { SKIPPED } from "../names.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { endBlock } from "./buffers.js";
import { forbidOnCapturingStream, forbidUnsafeCall, illegalInCapture } from "./capture-rules.js";
import { destroyPrevious } from "./destroy.js";
import { awaitLaunch } from "./graph-memory.js";
import type { Rule } from "./rule.js";
import { requireNew, requireRoomForStream } from "./streams.js";

export const capture: Rule<"capture"> = {
  resolve(state, op, step) {
    const stream = state.stream(op.stream);
    forbidOnCapturingStream(state, stream, "a second capture");
    if (isLegacy(stream))
      throw illegalInCapture(`${quote(stream.name)} cannot be captured`, [], "Capture another stream.");
    return new CommandOf("capture", step, new Capture(stream, step, op.mode ?? "global", op.reportLost));
  },
  commit: (state, { subject }) => void state.captures.set(subject.origin, subject),
};

export const captureMode: Rule<"capture-mode"> = {
  resolve: (_, __, step) => new CommandOf("capture-mode", step, undefined),
  commit: (state, { op }) => void state.threadModes.set(threadOf(op), op.mode),
};

function releaseStreams(state: State, { branches }: Capture): void {
  for (const stream of branches.keys()) state.captures.delete(stream);
}

/** Ends a capture or draft without making a graph. Memory that was allocated in it counts as never having existed. */
export function discardCapture(state: State, ended: Capture, step: Step): void {
  releaseStreams(state, ended);
  for (const block of ended.liveLocals) {
    endBlock(state, block, step);
    state.addresses.noteRelease(block.memory);
    if (ended.reportsLost) block.missing = "lost";
    state.buffers.set(block.name, ended.reportsLost ? block.part(0, block.bytes) : SKIPPED);
  }
  execute(state, new CommandOf("end-capture", step, { capture: ended }));
}

function whyCaptureFails(ended: Capture, op: Op, stream: Stream): Fault | undefined {
  const origin = quote(ended.origin.name);
  if (stream !== ended.origin) {
    const message = `the capture began on ${origin}, and is ended on ${quote(stream.name)}`;
    return illegalInCapture(message, [ended.began], `End it on ${origin}.`);
  }
  const [beginner, ender] = [threadOf(ended.began.op), threadOf(op)];
  if (beginner !== ender && ended.mode !== "relaxed") {
    const message = `the thread ${quote(beginner)} began the capture, and ${quote(ender)} ends it`;
    return illegalInCapture(
      message,
      [ended.began],
      advice("same-thread", `End it on the same thread, or capture in the mode "relaxed".`),
    );
  }
  const fork = ended.unjoined();
  if (!fork) return undefined;
  const message = `${quote(fork.name)} joined the capture, and ${origin} has not waited for it`;
  return illegalInCapture(message, [ended.branches.get(fork)!.joined], {
    kind: "join",
    from: fork.name,
    to: stream.name,
  });
}

function graphOf(state: State, ended: Capture, op: Op<"end-capture" | "instantiate">): Graph {
  releaseStreams(state, ended);
  const body = new GraphBody(ended, state.addresses);
  return new Graph(state.nextId.graph++, op.graph, ended.origin.context, op.autoFree ?? false, body, state);
}

function bindGraph(state: State, graph: Graph, step: Step): void {
  for (const output of graph.body.outputs) awaitLaunch(state, output, step);
  destroyPrevious(state, "graph", graph.name, step);
  state.graphs.set(graph.name, graph);
}

export const endCapture: Rule<"end-capture"> = {
  /** As in the driver, the capture ends even if no graph comes of it. */
  resolve(state, op, step) {
    const stream = state.stream(op.stream);
    const open = state.openCaptures();
    const ended = state.captureOn(stream) ?? (open.length === 1 ? open[0] : undefined);
    if (!ended) {
      const message = `no capture is open${open.length > 0 ? ` on ${quote(stream.name)}` : ""}`;
      throw illegalInCapture(
        message,
        [],
        advice("begin-capture", `Begin one with {"op":"capture"}, or remove this line.`),
      );
    }
    const failure = op.discard ? SKIPPED : whyCaptureFails(ended, op, stream);
    if (failure) {
      discardCapture(state, ended, step);
      throw failure;
    }
    return new CommandOf("end-capture", step, { capture: ended, graph: graphOf(state, ended, op) });
  },
  commit: (state, { step, subject }) => bindGraph(state, subject.graph!, step),
};

export const draft: Rule<"draft"> = {
  resolve(state, op, step) {
    requireNew(state, "draft", op.id);
    const context = state.context(op.context);
    requireRoomForStream(state);
    return new CommandOf("draft", step, new Capture(state.newStream(op.id, false, context, "free"), step, "draft"));
  },
  commit(state, { op, subject }) {
    state.drafts.set(op.id, subject);
    state.captures.set(subject.origin, subject);
    state.liveStreams++;
  },
};

export const instantiate: Rule<"instantiate"> = {
  resolve(state, op, step) {
    const ended = state.drafts.get(op.draft);
    forbidUnsafeCall(state, op, "instantiating a graph");
    return new CommandOf("instantiate", step, { capture: ended, graph: graphOf(state, ended, op) });
  },
  commit(state, { op, step, subject }) {
    state.drafts.delete(op.draft);
    state.closeStream(subject.capture.origin);
    bindGraph(state, subject.graph, step);
  },
};
