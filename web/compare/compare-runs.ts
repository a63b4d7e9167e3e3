// Runs in the worker. It keeps the two snapshots, so that a new question does not read them again.
import {
  type CompareOptions,
  compareSnapshots,
  type Comparison,
  type MemoryHistory,
  memoryOverTime,
  NoHistoryError,
  type ReplayReport,
  replaySnapshot,
  type Snapshot,
  snapshotHistory,
} from "memtwin";
import { readSnapshot } from "memtwin/formats";
import { type Curve, curveOf } from "../traces/curve.js";
import { wholeNumber } from "../ui/numbers.js";
import { aboutFile } from "../worker/about-file.js";
import { reportProgress } from "../worker/progress.js";
import { typedSize } from "../worker/typed-size.js";
import { type Problem, withFallback } from "../worker/with-fallback.js";
import { type CompareSettings, NO_SETTINGS } from "./settings.js";

/** A file in place A or B. A File loses its identity on the way to the worker, so `id` stands for it. */
export interface Slot {
  readonly id: number;
  readonly file: File;
}

/** What a run with a history shows beside the comparison. */
export interface RunDetails extends Pick<MemoryHistory, "eventCount" | "peaks" | "ooms"> {
  readonly report: ReplayReport;
  readonly curves: readonly [reserved: Curve, allocated: Curve, requested: Curve];
}

export interface Compared extends Problem {
  readonly comparison: Comparison;
  readonly details: readonly (RunDetails | undefined)[];
  /** Those that both runs have. */
  readonly devices: readonly number[];
}

interface Held {
  readonly snapshot: Snapshot;
  readonly detailsByDevice: Map<number, RunDetails | undefined>;
}

let held = new Map<number, Held>();

function read(file: File): Promise<Held> {
  return aboutFile(file.name, async () => {
    const onProgress = (bytesRead: number): void => reportProgress(`Reading ${file.name}`, bytesRead / file.size);
    const run = { snapshot: await readSnapshot(file, { onProgress }), detailsByDevice: new Map() };
    // This is the moment to refuse an empty snapshot, while the complaint can name its file.
    detailsOf(run, undefined);
    return run;
  });
}

function detailsOf({ snapshot, detailsByDevice }: Held, device: number | undefined): RunDetails | undefined {
  if (device !== undefined && detailsByDevice.has(device)) return detailsByDevice.get(device);
  try {
    const { report } = replaySnapshot(snapshot, { device, onProgress: (share) => reportProgress("Replaying", share) });
    const history = snapshotHistory(snapshot, { device: report.device });
    const { reservedBytes, allocatedBytes, requestedBytes } = memoryOverTime(history);
    const curves = [curveOf(reservedBytes), curveOf(allocatedBytes), curveOf(requestedBytes)] as const;
    const { eventCount, peaks, ooms } = history;
    const details = { report, curves, eventCount, peaks, ooms };
    detailsByDevice.set(report.device, details);
    return details;
  } catch (error) {
    if (error instanceof NoHistoryError) return undefined;
    throw error;
  }
}

function batchOf(label: string, text: string): number | undefined {
  const batch = wholeNumber(label, text);
  if (batch !== undefined && batch < 1) throw new Error(`${label} must be at least 1, not ${batch}.`);
  return batch;
}

/** Nothing is predicted until both batches are typed. */
async function optionsOf(settings: CompareSettings): Promise<CompareOptions> {
  const device = wholeNumber("Device", settings.device);
  const [a, b] = [batchOf("Batch of A", settings.batchA), batchOf("Batch of B", settings.batchB)];
  if (a === undefined || b === undefined) return { device };
  return {
    device,
    batches: [a, b],
    to: batchOf("Predict for batch", settings.to),
    capacity: await typedSize("Capacity", settings.capacity),
    config: settings.config.trim() || undefined,
    torch: settings.torch.trim() || undefined,
    onProgress: (share) => reportProgress("Predicting", share),
  };
}

/** With one slot empty, it only reads the other's file. */
export async function compareRuns(
  slots: readonly (Slot | undefined)[],
  settings: CompareSettings,
): Promise<Partial<Compared>> {
  if (slots.length > 2) throw new Error(`Choose one file or two, not ${slots.length}.`);
  const next = new Map<number, Held>();
  for (const slot of slots) if (slot) next.set(slot.id, held.get(slot.id) ?? (await read(slot.file)));
  held = next;
  if (held.size < 2) return {};

  const [a, b] = held.values();
  const [ofA, ofB] = [a, b].map(({ snapshot }) => snapshot.devices.map(({ device }) => device));
  const devices = ofA.filter((device) => ofB.includes(device));
  const under = async (typed: CompareSettings): Promise<Compared> => {
    const comparison = compareSnapshots(a.snapshot, b.snapshot, await optionsOf(typed));
    return { comparison, details: [detailsOf(a, comparison.a.device), detailsOf(b, comparison.b.device)], devices };
  };
  const device = devices.includes(Number(settings.device)) ? settings.device : "";
  return withFallback(
    () => under({ ...settings, device }),
    () => under({ ...NO_SETTINGS, device }),
  );
}
