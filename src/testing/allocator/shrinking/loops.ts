import { foldOps } from "../report/folding.js";
import { opsBeforeRefill } from "../runner.js";
import type { Step } from "../steps.js";
import { below, requestsIn, requestsOf, type Simplification } from "./edits.js";

const repeat = (turns: number, ...body: Step[]): Step[] => Array.from({ length: turns }, () => body).flat();

/**
 * A fault that needs a long run mostly needs a count of something: live blocks, holes, holders or requests. Cutting
 * random ops down to that would take as many runs as there are ops, so this tries the plainest loop for each count.
 */
export const plainLoops: Simplification = (failed, { align }) => {
  const ops = opsBeforeRefill(failed);
  if (foldOps(ops)) return [];
  const requests = requestsOf(failed).length + 1;
  // The last request may have failed before its blocks were counted.
  const live = (failed.tally?.mostLiveBlocks ?? 0) + requestsIn(ops.at(-1)!).length + 1;
  const retains = Math.min(ops.filter(({ op }) => op === "retain").length, 2 ** 16);
  const allocate: Step = { op: "allocate", bytes: align };
  const free: Step = { op: "free", pick: -1 };
  const holes = (): Step[] => Array.from({ length: Math.ceil(live / 2) }, (_, pick) => ({ op: "free", pick }));
  const loops: (() => Step[])[] = [
    () => [allocate, ...repeat(retains, { op: "retain", pick: -1 }), ...repeat(retains, free, allocate, free)],
    () => repeat(live, allocate),
    () => [...repeat(live, allocate), ...holes(), ...repeat(live, allocate)],
    () => repeat(requests, allocate, free),
    () => [allocate, ...repeat(requests, allocate, free)],
  ];
  return loops.slice(retains > 0 ? 0 : 1).map((steps) => () => ({ steps: steps() }));
};

/** Tries fewer turns of each loop. The count that a fault needs is often a power of two, so those are tried first. */
export const shorterLoops: Simplification = (failed) => {
  const ops = opsBeforeRefill(failed);
  let end = 0;
  return (foldOps(ops) ?? []).flatMap(({ body, turns }) => {
    const loopEnd = (end += turns * body.length);
    return below(turns, 1).map((fewer) => () => {
      const cut = (turns - fewer) * body.length;
      return { steps: ops.toSpliced(loopEnd - cut, cut) };
    });
  });
};
