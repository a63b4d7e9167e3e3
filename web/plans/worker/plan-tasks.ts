// The worker keeps a plan's run, which can take a gigabyte. The page asks for the parts that are in sight.
import { InputError, planTimeline, readPlanText, type RunStatistics } from "memtwin";
import { aboutFile } from "../../worker/about-file.js";
import { reportProgress } from "../../worker/progress.js";
import { typedSize } from "../../worker/typed-size.js";
import type { PlanOptions } from "../share-link.js";
import { ArenaIndex, type ShownArenas } from "./arena-index.js";
import {
  FindingIndex,
  type FindingList,
  type FindingMap,
  type KindCount,
  type LineMark,
  type ShownGroup,
} from "./finding-index.js";
import { LaneIndex, type LaneOutline, type LaneWindow } from "./lane-index.js";
import { type PlanTimeline, withPossibleRaces } from "./possible-races.js";
import { factsOfStep, type StepFacts } from "./step-facts.js";

export interface PlanProblem {
  readonly message: string;
  readonly line?: number;
}

export interface RunSummary {
  readonly statistics: RunStatistics;
  readonly kinds: readonly KindCount[];
  /** The line of each step. */
  readonly lines: Uint32Array;
  /** Where to start reading: the first finding, or else the first warning, or else the last op. */
  readonly firstLine: number;
  readonly outline: LaneOutline;
  readonly has: Readonly<Record<"arenas" | "captures" | "nullStreamOrder" | "possibleRaces", boolean>>;
}

export type PlanCheck = { summary: RunSummary; problem?: undefined } | { summary?: undefined; problem: PlanProblem };

let held: { timeline: PlanTimeline; findings: FindingIndex; lanes: LaneIndex; arenas: ArenaIndex };

function hold(timeline: PlanTimeline): RunSummary {
  const { report, steps, links, arenas } = timeline;
  const findings = new FindingIndex(timeline);
  held = { timeline, findings, lanes: new LaneIndex(timeline), arenas: new ArenaIndex(timeline) };
  return {
    statistics: report.statistics,
    kinds: findings.kinds,
    lines: Uint32Array.from(steps, ({ line }) => line),
    firstLine: (report.findings[0] ?? report.warnings[0] ?? steps.at(-1))?.line ?? 1,
    outline: held.lanes.outline,
    has: {
      arenas: arenas.length > 0,
      captures: steps.some(({ op }) => op === "capture"),
      nullStreamOrder: links.some(({ kind }) => kind === "legacy"),
      possibleRaces: links.some(({ isPossible }) => isPossible),
    },
  };
}

export const planTasks = {
  /** Gives the file's text as UTF-8. A Blob goes from one thread to another without being copied. */
  readPlan: (file: File): Promise<Blob> => aboutFile(file.name, async () => new Blob([await readPlanText(file)])),

  /** Bad input is an everyday answer here, since the plan is checked as it is typed. */
  async checkPlan(plan: Blob, { leaks, capacity }: PlanOptions): Promise<PlanCheck> {
    const capacityBytes = await typedSize("Capacity", capacity);
    const text = await plan.text();
    try {
      const onProgress = (share: number): void => reportProgress("Checking the plan", share);
      const timeline = planTimeline(text, { leaks, capacity: capacityBytes, onProgress });
      return { summary: hold(withPossibleRaces(timeline)) };
    } catch (error) {
      if (error instanceof InputError) return { problem: { message: error.message, line: error.line } };
      throw error;
    }
  },

  planFindings: (kind: string | undefined): FindingMap => held.findings.ofKind(kind).map,
  planGroups: (kind: string | undefined, ...page: Parameters<FindingList["groupsIn"]>): ShownGroup[] =>
    held.findings.ofKind(kind).groupsIn(...page),
  planMarks: (kind: string | undefined, fromLine: number, toLine: number): LineMark[] =>
    held.findings.ofKind(kind).marksIn(fromLine, toLine),
  planRows: (first: number, last: number): LaneWindow => held.lanes.window(first, last),
  planStep: (step: number): StepFacts => factsOfStep(held.timeline, step),
  planArenas: (...asked: Parameters<ArenaIndex["at"]>): ShownArenas => held.arenas.at(...asked),
};
