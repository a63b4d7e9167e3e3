import { entryOf, quote } from "../support/index.js";
import { Fault } from "./findings.js";
import { advice } from "./fixes.js";
import { actorOf, type RaceKind } from "./hazards.js";
import type { Piece, Span } from "./memory/blocks.js";
import type { Physical } from "./memory/physical.js";
import { History } from "./ordering/history.js";
import { Timeline } from "./ordering/timeline.js";
import type { Step } from "./step.js";
import { type Accesses, certainOf } from "./work.js";

const isVirtual = ({ memory }: Span): boolean => memory.space !== undefined;
const piecesIn = (spans: readonly Span[]): Piece[] =>
  spans.filter(isVirtual).flatMap((span) => span.pieces() as Piece[]);

/**
 * Finds a race of an op with itself through two mappings of the same pages. A GPU keeps no order between two addresses
 * of one byte while a kernel or copy runs, so each mapping is treated as a stream of its own. A fill is safe, since it
 * writes the same value through both.
 */
export function aliasFault(accesses: Accesses, step: Step): Fault<RaceKind> | undefined {
  if (step.op.op === "fill" || !accesses.writes.some(isVirtual)) return undefined;
  const fault = firstAlias(accesses, step);
  return fault && (firstAlias(certainOf(accesses), step) ?? fault.as("possible-race", "", "; an access is a guess"));
}

function firstAlias({ reads, writes }: Accesses, step: Step): Fault<"race"> | undefined {
  const [read, written] = [piecesIn(reads), piecesIn(writes)];
  // Most pages have one mapping, and so no second address.
  const mappings = new Set([...read, ...written].map(({ mapping }) => mapping));
  if (mappings.size === new Set([...read, ...written].map(({ memory }) => memory)).size) return undefined;
  const nothingFinished: number[] = [];
  const timelines = new Map<Piece["mapping"], Timeline>();
  const histories = new Map<Physical, History>();
  for (const [index, { mapping, memory, offset, bytes, name, block }] of [...read, ...written].entries()) {
    const timeline = entryOf(timelines, mapping, () => new Timeline(nothingFinished.push(0) - 1, nothingFinished));
    const history = entryOf(histories, memory.physical, () => new History());
    timeline.tick++;
    const access = index < read.length ? "read" : "write";
    const conflict = history[access](offset, offset + bytes, timeline, mapping.made);
    if (!conflict) continue;
    return new Fault(
      "race",
      (voice) =>
        `${actorOf(step, voice)} writes ${quote(name)}, and touches the same bytes through another mapping ` +
        `(bytes ${conflict.start}..${conflict.end} of the pages ${quote(memory.name)})`,
      advice("one-mapping", "Two mappings agree only between ops. Use one of them here, or split the op."),
      [conflict.access.step, mapping.made],
      [block.created],
    );
  }
  return undefined;
}
