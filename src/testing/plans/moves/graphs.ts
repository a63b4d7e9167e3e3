// Moves that open, end and launch graphs.
import type { Op } from "../../../core/plan/op-table.js";
import { looseEnds } from "../../model/capture-rules.js";
import { blocksIn } from "../../model/graphs.js";
import type { Capture, Recording } from "../../model/things.js";
import { handOver } from "../ordering.js";
import type { Sketch } from "../sketch.js";
import { free } from "./memory.js";
import { type Move, recentName, streamIn } from "./picks.js";

const MODES = ["global", "thread-local", "relaxed"] as const;

/** Frees most of a recording's own memory; the rest outlives each launch. Returns the graph's `autoFree` field. */
function freeOwnMemory(sketch: Sketch, recording: Recording, place: () => Partial<Op<"free">>): { autoFree?: true } {
  const { choices, mix } = sketch;
  for (const { name, freed } of blocksIn(recording.nodes, "alloc")) {
    if (!freed && !(mix.graphOutputs && choices.oneIn(2))) sketch.add({ ...place(), op: "free", id: name });
  }
  return mix.graphOutputs && choices.oneIn(2) ? { autoFree: true } : {};
}

/** Joins every fork first. */
function endCapture(sketch: Sketch, capture: Capture, discard = false): string | undefined {
  const stream = capture.origin.name;
  const anyStream = (): { stream: string } => ({ stream: sketch.choices.pick([...capture.tips.keys()]).name });
  const autoFree = freeOwnMemory(sketch, capture, anyStream);
  if (!discard) for (const end of looseEnds(capture)) handOver(sketch, end.name, stream);
  const graph = discard ? sketch.name("graph") : sketch.nameToBind("graph");
  const thread = capture.mode === "relaxed" || capture.thread === "main" ? {} : { thread: capture.thread };
  sketch.force({ op: "end-capture", graph, stream, ...(discard ? { discard } : autoFree), ...thread });
  return discard ? undefined : graph;
}

function instantiate(sketch: Sketch, draft: string): string {
  const place = (): Partial<Op<"free">> => ({ into: draft, node: sketch.name("node") });
  const autoFree = freeOwnMemory(sketch, sketch.model.names.draft.get(draft)!, place);
  const graph = sketch.nameToBind("graph");
  sketch.force({ op: "instantiate", draft, graph, ...autoFree });
  return graph;
}

/** Ends every capture and draft, and gives their graphs. */
export function endRecordings(sketch: Sketch): string[] {
  const captured = sketch.model.recorder.captures.map((capture) => endCapture(sketch, capture)!);
  return [...captured, ...sketch.boundNames("draft").map((draft) => instantiate(sketch, draft))];
}

/** Runs a graph, once the outputs of its last launch are out of the way. */
export function launch(sketch: Sketch, graph: string, stream?: string): boolean {
  const { nodes, autoFree, context } = sketch.model.names.graph.get(graph)!;
  for (const { name, freed } of blocksIn(nodes, "alloc")) if (!freed && !autoFree) free(sketch, name);
  const anyStream = sketch.stream("outside");
  const fits = sketch.model.names.stream.get(anyStream)!.context === context;
  return sketch.add({ op: "launch", graph, stream: stream ?? (fits ? anyStream : streamIn(sketch, context.name)) });
}

function capture(sketch: Sketch): void {
  const { choices, mix } = sketch;
  if (sketch.isRecording && !mix.threads) return;
  // Most memory cannot be allocated once the capture has begun.
  choices.list(2, () => sketch.buffer());
  sketch.add({ op: "capture", stream: sketch.stream("outside"), ...(mix.threads && { mode: choices.pick(MODES) }) });
}

function launchAtTimes(sketch: Sketch, graph: string | undefined): void {
  if (graph !== undefined && !sketch.choices.oneIn(3)) launch(sketch, graph);
}

export const GRAPH_MOVES = {
  capture,
  "capture-mode"(sketch) {
    sketch.add({ op: "capture-mode", mode: sketch.choices.pick(MODES) });
    if (sketch.model.recorder.captures.length < 3 && sketch.choices.oneIn(2)) capture(sketch);
  },
  "end-capture"(sketch) {
    const { captures } = sketch.model.recorder;
    if (captures.length === 0) return;
    launchAtTimes(sketch, endCapture(sketch, sketch.choices.pick(captures), sketch.choices.oneIn(12)));
  },
  draft(sketch) {
    const into = sketch.name("draft");
    sketch.add({ op: "draft", id: into, ...sketch.context() });
    const graph = recentName(sketch, "graph");
    if (graph !== undefined && sketch.choices.oneIn(2))
      sketch.add({ op: "launch", graph, into, node: sketch.name("node") });
  },
  instantiate(sketch) {
    const drafts = sketch.boundNames("draft");
    // A capture would forbid it.
    if (drafts.length > 0 && sketch.model.recorder.captures.length === 0)
      launchAtTimes(sketch, instantiate(sketch, sketch.choices.pick(drafts)));
  },
  launch(sketch) {
    const graph = recentName(sketch, "graph");
    const place = sketch.place();
    if (graph !== undefined && "into" in place) return sketch.add({ op: "launch", graph, ...place });
    return (graph !== undefined && launch(sketch, graph)) || capture(sketch);
  },
} satisfies Record<string, Move>;
