// Tells a leak in this process from the ups and downs of its allocators.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** 16 MiB in 100,000 cycles. */
export const MAX_BYTES_PER_CYCLE = (16 * 2 ** 20) / 100_000;
const ONE_OFF_STEPS = 2;

function buildTrimHeap() {
  const require = createRequire(import.meta.url);
  const source = fileURLToPath(new URL("trim-heap.cc", import.meta.url));
  const folder = mkdtempSync(join(tmpdir(), "memtwin-"));
  const addon = join(folder, "trim-heap.node");
  try {
    const headers = require("node-api-headers").include_dir;
    execFileSync(process.env.CXX || "c++", ["-shared", "-fPIC", `-I${headers}`, source, "-o", addon]);
    return require(addon);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const trimHeap = buildTrimHeap();
setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

/** What the process holds once its garbage is gone. */
export async function settledMemory() {
  // Some of what a collection finds is only let go of on a later turn.
  for (let turn = 0; turn < 3; turn++) await setTimeout(50, collectGarbage());
  // glibc keeps tens of MiB of freed pages resident. They come and go like a leak, and a real one can hide in them.
  trimHeap();
  const { rss, heapUsed } = process.memoryUsage();
  return { residentBytes: rss, heapBytes: heapUsed };
}

/**
 * The mean growth from one sample to the next, without the largest and smallest few, so that one-off steps do not
 * count. A median would miss a leak that takes its memory in a lump every few rounds.
 */
export function growthPerCycle(samples, cyclesPerRound) {
  const growths = samples.slice(1).map((sample, round) => sample - samples[round]);
  if (growths.length < 5 * ONE_OFF_STEPS) throw new Error(`${samples.length} samples are too few to show a trend.`);
  const usual = growths.sort((a, b) => a - b).slice(ONE_OFF_STEPS, -ONE_OFF_STEPS);
  return usual.reduce((sum, growth) => sum + growth) / usual.length / cyclesPerRound;
}
