// A page that shows only an error helps nobody, so each file is read here as the page will read it.
import { decompressed } from "../../core/io/byte-source.js";
import { requireBuffers } from "../../core/packing/buffers.js";
import { runSource } from "../../core/simulator/index.js";
import { requirePowerOfTwo, watchHeapUse } from "../../core/support/index.js";
import { readPlanText } from "../../core/timeline/plan-text.js";
import { readLifetimes } from "../../formats/lifetimes/read-lifetimes.js";
import { readSnapshot } from "../../formats/snapshot/read-snapshot.js";
import { NoHistoryError } from "../../pytorch/explain/final-state.js";
import { replaySnapshot } from "../../pytorch/replay/replay.js";
import { checkHeapRoom, checkHeapRoomFor } from "../heap-guard.js";
import type { PageSettings } from "./settings.js";

async function* guarded(
  chunks: AsyncIterable<Uint8Array> | Uint8Array[],
  kept?: Uint8Array[],
): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    checkHeapRoom();
    kept?.push(chunk);
    yield chunk;
  }
}

async function checkPlan(data: Buffer, settings: PageSettings): Promise<void> {
  const unpacked: Uint8Array[] = [];
  await readPlanText(guarded(decompressed(data), unpacked));
  await runSource(guarded(unpacked), settings);
}

async function checkTrace(data: Buffer, settings: PageSettings): Promise<void> {
  watchHeapUse(checkHeapRoomFor);
  try {
    replaySnapshot(await readSnapshot(data), settings);
  } catch (error) {
    // The page shows its final state.
    if (!(error instanceof NoHistoryError) || (settings.config ?? settings.capacity) !== undefined) throw error;
  }
}

/** The search is left to the page. */
async function checkWorkload(data: Buffer, { align }: PageSettings): Promise<void> {
  if (align !== undefined) requirePowerOfTwo("--align", align);
  watchHeapUse(checkHeapRoomFor);
  requireBuffers((await readLifetimes(guarded(decompressed(data)), { align })).lifetimes);
}

export const CHECKS = { plan: checkPlan, trace: checkTrace, workload: checkWorkload };
