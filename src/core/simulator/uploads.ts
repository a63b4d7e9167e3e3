// Races that arise because the driver reads the source of some uploads earlier than stream order suggests.
import type { Op, OpName } from "../plan/op-table.js";
import type { Fault } from "./findings.js";
import { raceFault, type RaceKind } from "./hazards.js";
import { isDeviceOnly, isOnHost, type Span } from "./memory/blocks.js";
import type { StreamTimeline } from "./ordering/stream-order.js";
import type { Timeline } from "./ordering/timeline.js";
import type { Step } from "./step.js";
import { graverRace, type Race, raceOf, raceWith, type Work } from "./work.js";

/** The largest upload assumed to travel with its command. One driver did that up to 24 KiB; the rest is margin. */
export const INLINE_UPLOAD_BYTES = 64 * 1024;

/** The ops that can still be writing pageable memory after their call returns. A copy into it blocks the host. */
const UNSEEN_WRITERS: ReadonlySet<OpName> = new Set(["callback", "kernel", "call", "fill"]);

function withUnseenWriter(host: Timeline, span: Span): Race | undefined {
  const { memory, offset, bytes } = span;
  const { history } = memory.physical;
  if (bytes === 0) return undefined;
  const [certain, guessed] = [history, history.guesses].map((each) =>
    each?.findWriter(offset, offset + bytes, host, ({ op }) => UNSEEN_WRITERS.has(op.op)),
  );
  return raceWith(span, false, certain, guessed);
}

const explained = (fault: Fault<RaceKind>, why: string): Fault<RaceKind> => fault.as(fault.kind, "", `: ${why}`);

export const isPageableUpload = ({ output, reads, writes }: Work): boolean =>
  output === "copy" && reads[0].memory.kind === "host" && !isOnHost(writes[0].memory.kind);

/** Finds a race on a pageable upload's source, which the driver reads at the call or, in a graph, at the launch. */
export function pageableSourceFault(work: Work, host: Timeline, step: Step): Fault<RaceKind> | undefined {
  const isStaged = step.op.op === "copy" && step.op.staged;
  if (!isPageableUpload(work)) return undefined;
  let race: Race | undefined;
  for (const row of work.reads)
    race = graverRace(race, isStaged ? raceOf(row, host, false) : withUnseenWriter(host, row));
  return race && explained(raceFault(race, step, "host"), "an upload from pageable memory takes its bytes at the call");
}

/** After this advice the driver treats managed memory as host memory, along with all else on the same page. */
export const prefersHost = ({ advice, location, unset }: Op<"advise">): boolean =>
  advice === "preferred-location" && location === "host" && !unset;

/** Finds a race on a small upload's source. Call it before the copy gets its implicit waits from the legacy stream. */
export function inlineSourceFault(
  { step, reads: [from], writes: [to] }: Work,
  timeline: StreamTimeline,
  managedMayBeOnHost: boolean,
): Fault<RaceKind> | undefined {
  const [source, target] = [from.memory.kind, to.memory.kind];
  const isUpload =
    source === "managed"
      ? managedMayBeOnHost && !isOnHost(target)
      : (source === "pinned" || source === "registered") && isDeviceOnly(target);
  const hasRows = step.op.op === "copy" && (step.op.rows ?? 1) > 1;
  const isInline = isUpload && !hasRows && from.bytes <= INLINE_UPLOAD_BYTES;
  const race = isInline && timeline.role !== "free" && raceOf(from, timeline, false);
  if (!race) return undefined;
  return explained(
    raceFault(race, step, "stream"),
    "a small upload may take its bytes without waiting by the legacy stream's rule",
  );
}
