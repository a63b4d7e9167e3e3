// One move for each op of the op table, and a few scenes (moves of several ops). A move proposes an op on what is live,
// and the sketch drops the op if it cannot be made clean. So every list of moves, shrunk or not, gives a valid plan.
import type { OpName } from "../../../core/plan/op-table.js";
import type { MoveName, SceneName } from "../mix.js";
import { GRAPH_SCENES } from "./graph-scenes.js";
import { GRAPH_MOVES } from "./graphs.js";
import { MEMORY_MOVES } from "./memory.js";
import type { Move } from "./picks.js";
import { STREAM_MOVES } from "./streams.js";
import { VIRTUAL_MEMORY_MOVES } from "./virtual-memory.js";
import { WORK_MOVES } from "./work.js";

/** What each scene shrinks to, where the failure needs no more of it. */
export const SIMPLEST_OF_SCENE: Partial<Record<MoveName, OpName>> = {
  privatePool: "capture",
  externalEvents: "capture",
  graphOutput: "capture",
  swapPages: "capture",
  stagedUpload: "copy",
  lightOps: "copy",
} satisfies Record<SceneName, OpName>;

export const MOVES: Record<MoveName, Move> = {
  ...WORK_MOVES,
  ...MEMORY_MOVES,
  ...VIRTUAL_MEMORY_MOVES,
  ...STREAM_MOVES,
  ...GRAPH_MOVES,
  ...GRAPH_SCENES,
};
