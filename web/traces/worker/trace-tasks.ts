// A worker holds one run of a trace: the recording, or one what-if.
import { transfer } from "comlink";
import {
  type MemoryHistory,
  memoryOverTime,
  NoHistoryError,
  type ReplayReport,
  replaySnapshot,
  type Snapshot,
  snapshotHistory,
} from "memtwin";
import { readSnapshot } from "memtwin/formats";
import { aboutFile } from "../../worker/about-file.js";
import { reportProgress } from "../../worker/progress.js";
import { typedSize } from "../../worker/typed-size.js";
import { type Curve, curveOf } from "../curve.js";
import type { Viewport } from "../viewport.js";
import { type Facts, factsAt } from "./inspect.js";
import { paint, type PaintRequest } from "./paint.js";
import { type Scene, sceneOf } from "./scene.js";
import { type SiteShare, sitesAt } from "./site-shares.js";
import { type Still, stillOf } from "./still.js";

/** As they were typed. */
export interface WhatIfSettings {
  readonly config: string;
  readonly capacity: string;
}

/** What the page keeps of a run. The blocks stay in the worker. */
export interface Overview extends Pick<MemoryHistory, "eventCount" | "peaks" | "ooms"> {
  readonly report: ReplayReport;
  readonly devices: readonly number[];
  readonly axisBytes: number;
  readonly curves: readonly [reserved: Curve, allocated: Curve, requested: Curve];
}

/** What a what-if takes from the recording. */
type Original = Pick<Scene, "snapshot" | "sites">;

let scene: Scene;

const onProgress = (share: number): void => reportProgress("Replaying", share);

function hold(snapshot: Snapshot, history: MemoryHistory, report: ReplayReport, sites?: readonly string[]): Overview {
  reportProgress("Drawing");
  scene = sceneOf(snapshot, history, sites);
  const { reservedBytes, allocatedBytes, requestedBytes } = memoryOverTime(history);
  const curves = [curveOf(reservedBytes), curveOf(allocatedBytes), curveOf(requestedBytes)] as const;
  const { eventCount, peaks, ooms } = history;
  const devices = snapshot.devices.map(({ device }) => device);
  const buffers = curves.flat().map(({ buffer }) => buffer);
  return transfer({ eventCount, peaks, ooms, report, devices, axisBytes: scene.axisBytes, curves }, buffers);
}

export const traceTasks = {
  openRecording: (file: File, device: number | undefined): Promise<Overview | Still> =>
    aboutFile(file.name, async () => {
      const onRead = (bytesRead: number): void => reportProgress("Reading the snapshot", bytesRead / file.size);
      const snapshot = await readSnapshot(file, { onProgress: onRead });
      try {
        const { report } = replaySnapshot(snapshot, { device, onProgress });
        return hold(snapshot, snapshotHistory(snapshot, { device: report.device }), report);
      } catch (error) {
        if (error instanceof NoHistoryError) return stillOf(snapshot, error);
        throw error;
      }
    }),

  async openWhatIf(
    { snapshot, sites }: Original,
    device: number,
    { config, capacity }: WhatIfSettings,
  ): Promise<Overview> {
    const limit = await typedSize("Capacity", capacity);
    const { history, report } = replaySnapshot(snapshot, { device, config, capacity: limit, onProgress });
    return hold(snapshot, history, report, sites);
  },

  original: (): Original => ({ snapshot: scene.snapshot, sites: scene.sites }),
  factsAt: (near: Viewport): Facts | undefined => factsAt(scene, near),
  sitesAt: (event: number): SiteShare[] => sitesAt(scene, event),

  paint(request: PaintRequest): ImageBitmap {
    const picture = paint(scene, request);
    return transfer(picture, [picture]);
  },
};
