import type { OpName } from "../../core/plan/op-table.js";
import type { Plan } from "../../core/plan/reader.js";
import {
  AS_WORK,
  type Command,
  type Executor,
  INLINE_UPLOAD_BYTES,
  isDeviceOnly,
  type Stream,
} from "../../core/simulator/index.js";
import { type Choices, seededChoices } from "../../testing/plans/choices.js";

/** The host queues an op in a few tens of microseconds, so these keep a stream several ops behind. */
const DELAY_MICROSECONDS = { least: 100, most: 600 };

const WORK: ReadonlySet<OpName> = new Set(["fill", "copy", "kernel", "call", "callback", "launch"]);

/**
 * A delay is a kernel, so it is ordered with the legacy stream as kernels are. It may go only before an op that has the
 * same order, or it would add order that the plan lacks.
 */
function isDelayable({ kind, stream, reads, legacyWaits, isStaged }: Command): boolean {
  if (!WORK.has(kind) || legacyWaits !== AS_WORK || isStaged) return false;
  const mayBeTakenEarly =
    kind === "copy" && !isDeviceOnly(reads[0].memory.kind) && reads[0].bytes <= INLINE_UPLOAD_BYTES;
  return !(mayBeTakenEarly && stream!.blocking);
}

function choicesFor(seed: number, text: string): Choices {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) >>> 0;
  return seededChoices(seed, hash);
}

/**
 * Makes half of the streams slow, by delaying half of their work. Left alone, a GPU runs small ops in the order in
 * which they were queued, which hides missing synchronization. The choices are seeded by the text of a stream's name or
 * an op, not by its position, so they stay the same while a plan shrinks.
 */
export function withDelays(
  inner: Executor,
  delay: (stream: Stream, microseconds: number) => void,
  seed: number,
  { steps }: Plan,
): Executor {
  // A delay in a graph is one more node, which an update would not find in the other graph.
  const keepsGraphs = steps.some(({ op }) => op.op === "update");
  return {
    execute(command) {
      const { stream, op, capture } = command;
      const isFixed = capture && (keepsGraphs || capture.mode === "draft");
      if (stream && !isFixed && isDelayable(command) && choicesFor(seed, stream.name).oneIn(2)) {
        const choices = choicesFor(seed, JSON.stringify(op));
        if (choices.oneIn(2)) delay(stream, choices.between(DELAY_MICROSECONDS.least, DELAY_MICROSECONDS.most));
      }
      return inner.execute(command);
    },
  };
}
