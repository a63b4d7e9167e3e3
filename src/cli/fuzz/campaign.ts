import type { Plan } from "../../core/plan/reader.js";
import { count } from "../../core/support/index.js";
import { fuzzCase, type FuzzTarget } from "../../testing/fuzz/cases.js";
import { Tally } from "../../testing/fuzz/tally.js";
import type { Mismatch, Verdict } from "../../testing/fuzz/verdict.js";
import { seededChoices } from "../../testing/plans/choices.js";
import { textOf } from "../../testing/plans/numbering.js";
import { shrinkMismatch } from "../../testing/shrink/shrink-mismatch.js";
import { Progress } from "../terminal.js";
import { Checker, Interrupted } from "./checker.js";

const PLAN_TIMEOUT_MS = 30_000;
const SHRINK_TIME_MS = 60_000;

export interface Campaign {
  readonly target: FuzzTarget;
  readonly seed: number;
  /** The cases in the whole campaign. A shard does every `count`-th, from `index` on. */
  readonly runs: number;
  readonly shard: { readonly index: number; readonly count: number };
  /** No new run starts after this long. */
  readonly timeMs: number;
  readonly jobs: number;
  readonly maxFailures: number;
}

export interface Failure extends Mismatch {
  /** Its place in the whole campaign, from 0. */
  readonly index: number;
  readonly originalOps: number;
  /** The text of the shrunk plan. */
  readonly plan: string;
  /** Where that was saved, if it was. */
  readonly file?: string;
}

export interface Outcome {
  readonly tally: Tally;
  readonly failures: Failure[];
  readonly interrupted: boolean;
  readonly gpu: string | undefined;
}

/** Each job takes the next case, so the cases done are the first ones. Ctrl-C ends it early, with what it has found. */
export async function runCampaign(campaign: Campaign): Promise<Outcome> {
  const { target, seed, runs, shard, maxFailures } = campaign;
  const deadline = performance.now() + campaign.timeMs;
  const checkers = Array.from({ length: campaign.jobs }, () => new Checker(target, PLAN_TIMEOUT_MS));
  const tally = new Tally();
  const progress = new Progress();
  const found: { index: number; mismatch: Mismatch }[] = [];
  let nextIndex = shard.index;
  let stopped = false;
  const stop = (): void => void (stopped = true);
  const delaySeedOf = (index: number): number => seededChoices(index, seed).word();

  /** Any error stops all jobs. Ctrl-C then counts as a plan with nothing to report. */
  function stopOn(error: unknown): Verdict {
    stop();
    if (error instanceof Interrupted) return {};
    throw error;
  }

  async function search(checker: Checker): Promise<void> {
    while (nextIndex < runs && found.length < maxFailures && !stopped && performance.now() < deadline) {
      const index = nextIndex;
      nextIndex += shard.count;
      const verdict = await checker.check({ seed, index, delaySeed: delaySeedOf(index) });
      tally.add(verdict);
      if (verdict.mismatch) found.push({ index, mismatch: verdict.mismatch });
      progress.update(
        () => `${count(tally.runs, "plan")}, ${count(tally.ops, "op")}, ${count(found.length, "failure")}`,
      );
    }
  }

  async function shrink(checker: Checker, index: number, mismatch: Mismatch): Promise<Failure> {
    const plan = fuzzCase(target, seed, index);
    const shrinkDeadline = performance.now() + SHRINK_TIME_MS;
    const delaySeed = delaySeedOf(index);
    const check = (candidate: Plan) => checker.check({ plan: candidate, delaySeed }).catch(stopOn);
    const shrunk = await shrinkMismatch(plan, mismatch, check, (best) => {
      progress.update(() => `Shrinking case ${index}: ${count(best.length, "op")}`);
      return stopped || performance.now() > shrinkDeadline;
    });
    return { ...shrunk.mismatch, index, originalOps: plan.steps.length, plan: textOf(shrunk.plan) };
  }

  /** Waits for every job before it throws, so that none starts a child after the others have been closed. */
  async function onEachJob(work: (checker: Checker) => Promise<void>): Promise<void> {
    const jobs = checkers.map((checker) => work(checker).catch(stopOn));
    await Promise.allSettled(jobs);
    await Promise.all(jobs);
  }

  process.once("SIGINT", stop);
  try {
    await onEachJob(search);
    const waiting = found.toSorted((one, other) => one.index - other.index).slice(0, maxFailures);
    const failures: Failure[] = [];
    await onEachJob(async (checker) => {
      for (let next; (next = waiting.shift());) failures.push(await shrink(checker, next.index, next.mismatch));
    });
    failures.sort((one, other) => one.index - other.index);
    return { tally, failures, interrupted: stopped, gpu: checkers[0].gpu };
  } finally {
    process.off("SIGINT", stop);
    progress.finish();
    await Promise.all(checkers.map((checker) => checker.close()));
  }
}
