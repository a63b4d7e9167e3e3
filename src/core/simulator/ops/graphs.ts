// `capture`, `end-capture` and `launch`.
import { InputError, quote } from "../../support/index.js";
import { CommandOf } from "../command.js";
import { execute } from "../effects.js";
import { Fault } from "../findings.js";
import { Capture } from "../graphs/capture.js";
import { Graph } from "../graphs/graph.js";
import { isLegacy, type Stream } from "../handles.js";
import { SKIPPED } from "../names.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { requireDeviceBytes } from "./capacity.js";
import {
  forbidDuringCapture,
  forbidOnCapturingStream,
  illegalInCapture,
  requireUsableStream,
} from "./capture-rules.js";
import { destroyPrevious } from "./destroy.js";
import type { Rule } from "./rule.js";

export const capture: Rule<"capture"> = {
  resolve(state, op, step) {
    const stream = state.stream(op.stream);
    forbidDuringCapture(state, "a second capture");
    if (isLegacy(stream)) throw illegalInCapture(`"legacy" cannot be captured`, [], "Capture another stream.");
    return new CommandOf("capture", step, new Capture(stream, step, op.reportLost ?? false));
  },
  commit: (state, { subject }) => void state.captures.set(subject.origin, subject),
};

function releaseStreams(state: State, { branches }: Capture): void {
  for (const stream of branches.keys()) state.captures.delete(stream);
}

/** Ends a capture with no graph. Memory that was allocated in it never came to be. */
export function discardCapture(state: State, ended: Capture, step: Step): void {
  releaseStreams(state, ended);
  for (const block of ended.liveLocals) {
    block.freed = step;
    state.addresses.noteFree(block);
    state.addresses.noteRelease(block.memory);
    if (block.memory.mustFree) state.liveBuffers--;
    if (ended.reportsLost) block.missing = "lost";
    state.buffers.set(block.name, ended.reportsLost ? block.part(0, block.bytes) : SKIPPED);
  }
  execute(state, new CommandOf("end-capture", step, { capture: ended }));
}

function whyCaptureFails(ended: Capture, stream: Stream): Fault | undefined {
  const origin = quote(ended.origin.name);
  if (stream !== ended.origin) {
    const message = `the capture began on ${origin}, and is ended on ${quote(stream.name)}`;
    return illegalInCapture(message, [ended.began], `End it on ${origin}.`);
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

export const endCapture: Rule<"end-capture"> = {
  /** As in the driver, the capture ends even if no graph comes of it. */
  resolve(state, op, step) {
    const stream = state.stream(op.stream);
    const ended = state.captureOn(stream) ?? state.openCaptures().at(0);
    if (!ended)
      throw illegalInCapture("no capture is open", [], `Begin one with {"op":"capture"}, or remove this line.`);
    const failure = op.discard ? SKIPPED : whyCaptureFails(ended, stream);
    if (failure) {
      discardCapture(state, ended, step);
      throw failure;
    }
    for (const { name, created } of ended.liveLocals) {
      throw new InputError(
        `The async memory ${quote(name)} of line ${created.line} outlives the capture that it was allocated in. ` +
          "Free it before the capture ends, or allocate it before the capture begins.",
      );
    }
    releaseStreams(state, ended);
    const graph = new Graph(state.nextId.graph++, op.graph, ended, state.addresses);
    return new CommandOf("end-capture", step, { capture: ended, graph });
  },
  commit(state, { op, step, subject }) {
    destroyPrevious(state, "graph", op.graph, step);
    state.graphs.set(op.graph, subject.graph!);
  },
};

export const launch: Rule<"launch"> = {
  resolve(state, op, step) {
    const stream = state.stream(op.stream);
    const graph = state.graphs.get(op.graph);
    if (!graph.isCurrent()) {
      const freed = graph.firstFreed()!;
      throw new Fault(
        "stale-graph",
        `the graph ${quote(graph.name)} uses ${quote(freed.name)}, which was freed on line ${freed.freed!.line}`,
        "A graph keeps addresses, not names. Keep that memory while the graph is in use, or capture the graph again.",
        [freed.freed!, graph.blocks.get(freed)!],
      );
    }
    if (stream.context !== graph.context) {
      throw new Fault(
        "wrong-context",
        `the graph ${quote(graph.name)} was captured in the context ${quote(graph.context.name)}, but the stream ` +
          `${quote(stream.name)} belongs to ${quote(stream.context.name)}`,
        `Launch it on a stream of ${quote(graph.context.name)}.`,
      );
    }
    forbidOnCapturingStream(state, stream, "a launch");
    requireUsableStream(state, stream);
    requireDeviceBytes(graph.context.gpu, graph.peakLocalBytes, () => `the graph ${quote(graph.name)}`);
    const { reads, writes } = graph.launches.accesses;
    return new CommandOf("launch", step, graph).on(stream).touching(reads, writes);
  },
  commit(_, { subject: { context, peakLocalBytes } }) {
    const { usage } = context.gpu;
    usage.peakBytes = Math.max(usage.peakBytes, usage.bytes + peakLocalBytes);
  },
};
