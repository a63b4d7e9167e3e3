// The commands ask about every device at once and report on the worst. The page shows the one that the user chose.
import {
  type Advice,
  type AdviseOptions,
  adviseSnapshot,
  type DeviceSummary,
  type Moments,
  replayMoments,
  type ReplayOptions,
  type ReplayReport,
  type Snapshot,
} from "memtwin";
import { reportProgress } from "../../worker/progress.js";
import { typedSize } from "../../worker/typed-size.js";
import type { Machine } from "../what-if/settings.js";

export interface DeviceReplay extends Moments {
  readonly report: ReplayReport;
  /** Every device, under the same options. */
  readonly summaries: readonly DeviceSummary[];
}

export async function optionsOf({ capacity, card, torch }: Machine): Promise<AdviseOptions> {
  return {
    capacity: await typedSize("Capacity", capacity),
    card: await typedSize("Card size", card),
    torch: torch.trim() || undefined,
  };
}

export function replayDevice(snapshot: Snapshot, device: number | undefined, given: ReplayOptions = {}): DeviceReplay {
  const options = { ...given, onProgress: (share: number) => reportProgress("Replaying", share) };
  const ofAll = replayMoments(snapshot, options);
  const shown =
    device === undefined || device === ofAll.report.device ? ofAll : replayMoments(snapshot, { ...options, device });
  return { ...shown, summaries: ofAll.report.devices };
}

export async function advise(snapshot: Snapshot, device: number, machine: Machine): Promise<Advice> {
  const onProgress = (share: number): void => reportProgress("Ranking settings", share);
  const options = { ...(await optionsOf(machine)), onProgress };
  const ofAll = adviseSnapshot(snapshot, options);
  return ofAll.device === device ? ofAll : adviseSnapshot(snapshot, { ...options, device });
}
