import { aboutToUseHeap } from "../../core/support/index.js";
import type { Mark } from "../snapshot/annotations.js";
import type { Records } from "./records.js";

const RANGE_BYTES = 192;

/** The starts and ends of the annotations, and of each backward pass. `callOrder` is by time. */
export function marksOf({ calls, memory, scopes }: Records, callOrder: Uint32Array): Mark[] {
  const { start, end, thread, scope } = calls.columns;
  const allocatingThreads = new Set(memory.columns.thread.subarray(0, memory.length));
  const ranges: { name: string; thread: number; start: number; end: number }[] = [];
  let pass: (typeof ranges)[number] | undefined;
  for (const row of callOrder) {
    const { kind, name } = scopes[scope[row]];
    if (kind === "node") {
      if (!pass) ranges.push((pass = { name: "backward", thread: thread[row], start: start[row], end: end[row] }));
      pass.end = Math.max(pass.end, end[row]);
      continue;
    }
    // The program waits while a backward pass runs, so other work between two nodes means that a new pass has begun.
    if (pass && kind !== "python" && start[row] >= pass.end && allocatingThreads.has(thread[row])) pass = undefined;
    if (kind !== "annotation") continue;
    aboutToUseHeap(RANGE_BYTES);
    ranges.push({ name, thread: thread[row], start: start[row], end: end[row] });
  }
  // `annotator` pairs starts and ends by `device`. A negative number for each thread makes it pair them by thread, and,
  // being no real device, makes the range apply to every device.
  return ranges.flatMap(({ name, thread, start, end }) => [
    { name, device: -1 - thread, starts: true, time: start },
    { name, device: -1 - thread, starts: false, time: Math.max(start, end) },
  ]);
}
