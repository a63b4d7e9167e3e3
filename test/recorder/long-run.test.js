import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

test("a run that never reuses a name stays in the same memory", () => {
  const script = ["--expose-gc", "--max-old-space-size=512", "test/support/training-stream.js", "150000", "syncs"];
  const { marks, problems } = JSON.parse(execFileSync(process.execPath, script, { encoding: "utf8" }));
  expect(problems).toBe(0);
  // Access histories still grow by 5 MB this early in the run. If names were never dropped, it would be 13 MB.
  expect(marks[4].heapBytes - marks[1].heapBytes).toBeLessThan(9e6);
});
