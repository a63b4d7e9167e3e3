import type { Timeline, TimelineLane, TimelineStep } from "memtwin";
import type { PlanLink, PlanTimeline } from "./possible-races.js";

const MOST_LINKS_DRAWN = 300;
const MOST_TRACKS = 4;
/** A plan with more lanes than this shows only those that the rows in sight use. A recorded program can have hundreds. */
export const MOST_FIXED_LANES = 5;
/** Links to ops that are out of sight may add lanes up to this number. */
const MOST_LANES = 48;

export interface Row extends TimelineStep {
  readonly step: number;
  /** 0 is the host, and 1 the first of the window's `lanes`. */
  readonly lane: number;
  readonly fault?: "finding" | "warning";
}

export interface DrawnLink extends PlanLink {
  readonly fromLane: number;
  readonly toLane: number;
  /** Which of the parallel lines beside its last step it runs on. */
  readonly track: number;
  readonly lines: readonly [from: number, to: number];
}

/** What holds for the picture wherever it is scrolled to. */
export interface LaneOutline {
  readonly stepCount: number;
  readonly lastLine: number;
  readonly laneCount: number;
  /** Whether most ops have a site, as in a recorded plan. */
  readonly hasSites: boolean;
  readonly hasSeveralGpus: boolean;
}

/** All that the picture of some consecutive steps needs. */
export interface LaneWindow {
  readonly lanes: readonly TimelineLane[];
  readonly rows: readonly Row[];
  readonly links: readonly DrawnLink[];
}

/** Arrows that run side by side to different steps of a lane get different tracks, or each would seem to end at both. */
function tracksOf({ links, steps }: Timeline): Uint8Array {
  const endsByLane = new Map<string | undefined, number[]>();
  return Uint8Array.from(links, ({ kind, from, to }) => {
    if (kind === "race" || from === to) return 0;
    const ends = endsByLane.get(steps[to].stream) ?? [];
    endsByLane.set(steps[to].stream, ends);
    const free = ends.findIndex((end) => end < from || end === to);
    const track = free < 0 ? Math.min(ends.length, MOST_TRACKS - 1) : free;
    ends[track] = to;
    return track;
  });
}

export class LaneIndex {
  readonly outline: LaneOutline;
  private readonly tracks: Uint8Array;
  private readonly orderByStream: Map<string, number>;
  private readonly faultByLine = new Map<number, Row["fault"]>();

  constructor(private readonly timeline: PlanTimeline) {
    const { steps, lanes } = timeline;
    this.outline = {
      stepCount: steps.length,
      lastLine: steps.at(-1)?.line ?? 0,
      laneCount: lanes.length,
      hasSites: steps.filter(({ site }) => site).length > steps.length / 2,
      hasSeveralGpus: lanes.some(({ gpu }) => gpu > 0),
    };
    this.tracks = tracksOf(timeline);
    this.orderByStream = new Map(timeline.streams.map((stream, order) => [stream, order]));
    for (const { line } of timeline.report.warnings) this.faultByLine.set(line, "warning");
    for (const { line } of timeline.report.findings) this.faultByLine.set(line, "finding");
  }

  window(first: number, last: number): LaneWindow {
    const { steps, links, lanes } = this.timeline;
    const inSight = steps.slice(first, last + 1);
    const { touching, passing } = this.linksAcross(first, last);
    const streams = this.streamsFor(inSight, touching);
    const laneOf = (step: number): number => streams.indexOf(steps[step].stream!) + 1;
    // A link runs down beside the lane of its last step, so that lane must be there.
    const hasLane = (index: number): boolean => !steps[links[index].to].stream || laneOf(links[index].to) > 0;
    const drawsPassing = streams.length === lanes.length && touching.length + passing.length < MOST_LINKS_DRAWN;
    return {
      lanes: streams.map((stream) => lanes[this.orderByStream.get(stream)!]),
      rows: inSight.map((each, at) => ({
        ...each,
        step: first + at,
        lane: laneOf(first + at),
        fault: this.faultByLine.get(each.line),
      })),
      links: [...(drawsPassing ? passing : []), ...touching].filter(hasLane).map((index) => {
        const { from, to } = links[index];
        const lines = [steps[from].line, steps[to].line] as const;
        return { ...links[index], fromLane: laneOf(from), toLane: laneOf(to), track: this.tracks[index], lines };
      }),
    };
  }

  /** The indexes of the links with an end among these steps, and of those that run past them all. */
  private linksAcross(first: number, last: number): { touching: number[]; passing: number[] } {
    const [touching, passing]: number[][] = [[], []];
    this.timeline.links.forEach(({ from, to }, index) => {
      if (from > last || to < first) return;
      const list = from >= first || to <= last ? touching : passing;
      if (list.length < MOST_LINKS_DRAWN) list.push(index);
    });
    return { touching, passing };
  }

  private streamsFor(inSight: readonly TimelineStep[], touching: readonly number[]): readonly string[] {
    const { streams, steps, links } = this.timeline;
    if (streams.length <= MOST_FIXED_LANES) return streams;
    const used = new Set(inSight.map(({ stream }) => stream));
    for (const index of touching) if (used.size < MOST_LANES) used.add(steps[links[index].to].stream);
    const order = (stream: string): number => this.orderByStream.get(stream)!;
    return [...used].filter((stream) => stream !== undefined).sort((one, other) => order(one) - order(other));
  }
}
