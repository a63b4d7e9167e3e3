import type { Settings } from "../shell/opening.js";

/** As they were typed. */
export const NO_SETTINGS = { batchA: "", batchB: "", to: "", capacity: "", config: "", torch: "", device: "" };

export type CompareSettings = Readonly<typeof NO_SETTINGS>;

export function settingsFrom({ batches = ",", ...others }: Settings = {}): CompareSettings {
  const [batchA, batchB] = batches.split(",");
  return { ...NO_SETTINGS, ...others, batchA, batchB };
}

/** The same settings, for the two runs in the other order. */
export function swapped(settings: CompareSettings): CompareSettings {
  return { ...settings, batchA: settings.batchB, batchB: settings.batchA };
}
