// A worker holds one run of a trace: the recording, or one what-if.
import { transfer } from "comlink";
import {
  type MemoryHistory,
  memoryOverTime,
  NoHistoryError,
  type OomReport,
  type ReservedBreakdown,
  type Snapshot,
} from "memtwin";
import { readSnapshot } from "memtwin/formats";
import { aboutFile } from "../../worker/about-file.js";
import { reportProgress } from "../../worker/progress.js";
import { type Curve, curveOf } from "../curve.js";
import type { Viewport } from "../viewport.js";
import type { WhatIfSettings } from "../what-if/settings.js";
import { type BlockFacts, countersAtStart, type Facts, factsAt } from "./inspect.js";
import { type Direction, neighbourOf } from "./neighbours.js";
import { paint, type PaintRequest } from "./paint.js";
import { advise, type DeviceReplay, optionsOf, replayDevice } from "./questions.js";
import { type Scene, sceneOf } from "./scene.js";
import { type SiteShare, sitesAt } from "./site-shares.js";
import { noStacksAdvice, type StackAdvice } from "./stack-advice.js";
import { type Still, stillOf } from "./still.js";

/** What the page keeps of a run. The blocks stay in the worker. */
export interface Overview
  extends
    Pick<MemoryHistory, "eventCount" | "peaks" | "ooms">,
    Pick<DeviceReplay, "report" | "summaries" | "fullestEvent"> {
  readonly devices: readonly number[];
  readonly axisBytes: number;
  /** Set if the file was recorded with no Python stacks. */
  readonly noStacks: StackAdvice | undefined;
  readonly curves: readonly [reserved: Curve, allocated: Curve, requested: Curve];
}

/** What a what-if takes from the recording. */
type Original = Pick<Scene, "snapshot" | "sites">;

/** What memory held after one event. */
interface Held {
  readonly event: number;
  readonly sites: readonly SiteShare[];
  readonly reserved: ReservedBreakdown;
}

let scene: Scene;
let replay: DeviceReplay;

function hold(snapshot: Snapshot, replayed: DeviceReplay, sites?: readonly string[]): Overview {
  replay = replayed;
  const { history, report, summaries, fullestEvent } = replayed;
  reportProgress("Drawing");
  scene = sceneOf(snapshot, history, sites);
  const { reservedBytes, allocatedBytes, requestedBytes } = memoryOverTime(history);
  const curves = [curveOf(reservedBytes), curveOf(allocatedBytes), curveOf(requestedBytes)] as const;
  const { eventCount, peaks, ooms } = history;
  const devices = snapshot.devices.map(({ device }) => device);
  const { axisBytes, eventsHaveStacks } = scene;
  const noStacks = report.allocations > 0 ? noStacksAdvice(snapshot, eventsHaveStacks) : undefined;
  const buffers = curves.flat().map(({ buffer }) => buffer);
  return transfer(
    { eventCount, peaks, ooms, report, summaries, fullestEvent, devices, axisBytes, noStacks, curves },
    buffers,
  );
}

export const traceTasks = {
  openRecording: (file: File, device: number | undefined): Promise<Overview | Still> =>
    aboutFile(file.name, async () => {
      const onRead = (bytesRead: number): void => reportProgress("Reading the snapshot", bytesRead / file.size);
      const snapshot = await readSnapshot(file, { onProgress: onRead });
      try {
        return hold(snapshot, replayDevice(snapshot, device));
      } catch (error) {
        if (error instanceof NoHistoryError) return stillOf(snapshot, error);
        throw error;
      }
    }),

  async openWhatIf({ snapshot, sites }: Original, device: number, settings: WhatIfSettings): Promise<Overview> {
    const options = { ...(await optionsOf(settings)), config: settings.config, fresh: settings.fresh || undefined };
    return hold(snapshot, replayDevice(snapshot, device, options), sites);
  },

  advise,
  original: (): Original => ({ snapshot: scene.snapshot, sites: scene.sites }),
  factsAt: (near: Viewport): Facts | undefined => factsAt(scene, near),
  heldAt: (event: number): Held => ({ event, sites: sitesAt(scene, event), reserved: replay.reservedAt(event) }),
  oom: (index: number): OomReport | undefined => replay.oom(index),
  neighbourOf: (picked: Facts | undefined, moment: number, way: Direction): BlockFacts | undefined =>
    neighbourOf(scene, picked, moment, way),
  countersAtStart: (): number[] => countersAtStart(scene),

  paint(request: PaintRequest): ImageBitmap {
    const picture = paint(scene, request);
    return transfer(picture, [picture]);
  },
};
