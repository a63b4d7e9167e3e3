import { specOf } from "../../core/plan/op-table.js";
import type { Command, Executor, Stream } from "../../core/simulator/index.js";
import { type Choices, seededChoices } from "../../testing/plans/choices.js";

/** The host queues an op in a few tens of microseconds, so these keep a stream several ops behind. */
const DELAY_MICROSECONDS = { least: 100, most: 600 };

/** Work that touches bytes some time after the host has gone on. */
const isDelayable = ({ kind, reads, writes }: Command): boolean =>
  specOf(kind).queued === "always" && reads.length + writes.length > 0;

function choicesFor(seed: number, text: string): Choices {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) >>> 0;
  return seededChoices(seed, hash);
}

/**
 * Makes half of the streams slow, and holds back half of their work. Left alone, a GPU runs small ops in the order in
 * which they were queued, and so keeps many an order that nobody promised. The choices come from the text of a name or
 * an op, not from its place, so they stay the same while a plan shrinks.
 */
export function withDelays(
  inner: Executor,
  delay: (stream: Stream, microseconds: number) => void,
  seed: number,
): Executor {
  return {
    execute(command) {
      const { stream, op } = command;
      if (stream && isDelayable(command) && choicesFor(seed, stream.name).oneIn(2)) {
        const choices = choicesFor(seed, JSON.stringify(op));
        if (choices.oneIn(2)) delay(stream, choices.between(DELAY_MICROSECONDS.least, DELAY_MICROSECONDS.most));
      }
      return inner.execute(command);
    },
  };
}
