import type { Timeline } from "memtwin";
import {
  type Allocator,
  AllocatorError,
  type AllocatorFailure,
  type AllocatorSummary,
  checkAllocator,
  checkAllocatorAsync,
  describeAllocatorOp,
} from "memtwin/testing";
import { reportProgress } from "../worker/progress.js";
import { CodeError, compile, lineThatThrew } from "./compile.js";
import { optionsOf, type TypedOptions } from "./options.js";
import { raceTimeline } from "./race-timeline.js";

export interface Counterexample extends AllocatorFailure {
  /** Each of `ops` in words. */
  readonly calls: readonly string[];
  /** For a race, the work of the host and of each stream. */
  readonly timeline?: Timeline;
  /** The line of the user's code that threw, if one did. */
  readonly line?: number;
}

export type Verdict =
  | { readonly is: "passed"; readonly summary: AllocatorSummary }
  | { readonly is: "failed"; readonly failure: Counterexample }
  | { readonly is: "bad-code"; readonly message: string; readonly line?: number };

function counterexampleOf({ failure, cause }: AllocatorError): Counterexample {
  return {
    ...failure,
    calls: failure.ops.map(describeAllocatorOp),
    timeline: failure.plan === undefined ? undefined : raceTimeline(failure.plan),
    line: lineThatThrew(cause),
  };
}

/** Runs the user's code, so it belongs in a worker that is used for nothing else. */
export async function runProperties(source: string, typed: TypedOptions): Promise<Verdict> {
  const given = await optionsOf(typed);
  const options = {
    ...given,
    onProgress: ({ runs }: AllocatorSummary) => reportProgress("Running the properties", runs / given.runs),
    onShrink: () => reportProgress("Shrinking a failure"),
  };
  try {
    const make = compile(source);
    // Both checks find the same. They differ in whether the test to paste has an `await`.
    const summary = /\b(async|Promise)\b/.test(source)
      ? await checkAllocatorAsync(make, options)
      : checkAllocator(make as () => Allocator, options);
    return { is: "passed", summary };
  } catch (error) {
    if (error instanceof CodeError) return { is: "bad-code", message: error.message, line: error.line };
    if (error instanceof AllocatorError) return { is: "failed", failure: counterexampleOf(error) };
    throw error;
  }
}
