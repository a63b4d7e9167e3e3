// What `diff` compares the simulator with.
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import type { Plan } from "../../core/plan/reader.js";
import { InputError } from "../../core/support/index.js";
import type { Comparison } from "../../native-executor/compare/comparison.js";
import { compareOnGpu } from "../../native-executor/compare/on-gpu.js";
import { Gpu } from "../../native-executor/gpu.js";
import { type RecordedGpu, type RecordedPlan, recordingText } from "../../native-executor/recordings/format.js";
import { isRecording, readRecording } from "../../native-executor/recordings/read.js";
import { recordOnGpu } from "../../native-executor/recordings/record.js";
import { compareWithRecording } from "../../native-executor/recordings/replay.js";
import { aboutFile, readChunks, statsOf, writeWhole } from "../files.js";
import { readNamingKind } from "../plan-file.js";

export interface Origin {
  readonly source: "gpu" | "recording" | "stand-in";
  readonly gpu: RecordedGpu;
}

export interface Opponent {
  compare(plan: Plan, path: string): Comparison;
  /** Whether the driver has failed, so that no further plan can run. */
  isBroken(): boolean;
  /** Follows the last plan. */
  finish(): Origin;
  close(): void;
}

export async function recordingOpponent(path: string): Promise<Opponent> {
  const recording = await aboutFile(path, () => readNamingKind("recording", path, readRecording));
  return {
    compare: (plan) => compareWithRecording(recording, plan),
    isBroken: () => false,
    finish: () => ({ source: "recording", gpu: recording.gpu }),
    close() {},
  };
}

/**
 * Refuses to overwrite anything but a recording. In `diff --record a.jsonl b.jsonl`, a.jsonl was surely meant as a
 * plan.
 */
async function requireReplaceable(path: string): Promise<void> {
  if (path === "-") throw new InputError("--record takes a file's name, since the report goes to standard output.");
  const file = statsOf(path);
  const holdsBytes = file?.isFile() && file.size > 0;
  if (!holdsBytes || (await isRecording(readChunks(path)))) return;
  throw new InputError(`Cannot write ${path}: it exists and is not a recording. --record takes the output's name.`);
}

/** It opens the GPU at the first plan, so that bad input is named on any machine. */
export async function gpuOpponent(recordPath: string | undefined): Promise<Opponent> {
  if (recordPath !== undefined) await requireReplaceable(recordPath);
  const plans: RecordedPlan[] = [];
  let gpu: Gpu | undefined;
  return {
    compare(plan, path) {
      gpu ??= new Gpu();
      if (recordPath === undefined) return compareOnGpu(gpu, plan);
      const { comparison, recorded } = recordOnGpu(gpu, plan, basename(path));
      plans.push(recorded);
      return comparison;
    },
    isBroken: () => gpu!.isBroken(),
    finish() {
      const { name, computeCapability, cudaVersion, driverVersion, standIn } = gpu!.info;
      const stamp = { name, computeCapability, cudaVersion, driverVersion };
      if (recordPath !== undefined) {
        const text = recordingText({ gpu: stamp, plans });
        writeWhole(recordPath, recordPath.endsWith(".gz") ? gzipSync(text) : text);
      }
      return { source: standIn ? "stand-in" : "gpu", gpu: stamp };
    },
    close: () => gpu?.close(),
  };
}
