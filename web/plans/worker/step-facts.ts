import type { OpResult, Timeline, TimelineLink } from "memtwin";
import { lastAtMost } from "../../ui/numbers.js";
import type { PlanTimeline } from "./possible-races.js";

const MOST_RESULT_CHARACTERS = 96;
const MOST_LINKS = 6;

/** How a link reads from its last step, and from its first. */
const LINK_WORDS: Record<TimelineLink["kind"], readonly [atEnd: string, atStart: string]> = {
  wait: ["waits for", "awaited by"],
  sync: ["the host waits for", "awaited by the host on"],
  legacy: ["runs after", "runs before"],
  race: ["races with", "races with"],
};

/** All that the picture of the lanes says about one step, in words. */
export interface StepFacts {
  readonly line: number;
  readonly text: string;
  readonly site?: string;
  readonly notes: readonly string[];
  readonly links: readonly { readonly words: string; readonly line: number }[];
  readonly moreLinks: number;
}

function describeResult({ hex, digest, offsets, current }: OpResult): string {
  if (offsets) return `offsets ${offsets.join(", ")}`;
  if (current !== undefined) return current ? "current" : "stale";
  if (hex !== undefined) return `hex ${hex}`;
  return digest ? `SHA-256 ${digest}` : "bytes that are not known";
}

function notesOn({ steps, streams, lanes, report: { results } }: Timeline, step: number): string[] {
  const { line, text, stream, thread, state } = steps[step];
  const lane = stream === undefined ? undefined : lanes[streams.indexOf(stream)];
  const result = results[lastAtMost(results.length, (index) => results[index].line, line)];
  const resultText = result?.line === line ? describeResult(result) : "";
  const notes = [
    lane && !text.endsWith(JSON.stringify(lane.name)) && `${lane.kind} ${lane.name}`,
    lane && lanes.some(({ gpu }) => gpu > 0) && `GPU ${lane.gpu}`,
    thread !== undefined && `thread ${thread}`,
    state !== "ran" && state,
    resultText.length > MOST_RESULT_CHARACTERS ? `${resultText.slice(0, MOST_RESULT_CHARACTERS)}…` : resultText,
  ];
  return notes.filter((note): note is string => Boolean(note));
}

export function factsOfStep(timeline: PlanTimeline, step: number): StepFacts {
  const { steps } = timeline;
  const { line, text, site } = steps[step];
  const own = timeline.links.filter(({ from, to }) => from === step || to === step);
  const notes = notesOn(timeline, step);
  if (own.some(({ kind, from, to }) => kind === "sync" && from === to)) notes.push("the host waits for it");
  const toOthers = own.filter(({ from, to }) => from !== to);
  const links = toOthers
    .sort((one, other) => Number(other.kind === "race") - Number(one.kind === "race"))
    .slice(0, MOST_LINKS)
    .map(({ kind, from, to, isPossible }) => ({
      words: isPossible ? "may race with" : LINK_WORDS[kind][to === step ? 0 : 1],
      line: steps[to === step ? from : to].line,
    }));
  return { line, text, site, notes, links, moreLinks: toOthers.length - links.length };
}
