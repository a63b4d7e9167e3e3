import { formatSize } from "memtwin";

export const RUN_NAMES = ["A", "B"] as const;

export const PEAKS = [
  ["Requested", "peakRequestedBytes"],
  ["Allocated", "peakAllocatedBytes"],
  ["Reserved", "peakReservedBytes"],
] as const;

export const signedSize = (bytes: number): string => `${bytes > 0 ? "+" : ""}${formatSize(bytes)}`;

export function settingsName(config: string | null): string {
  return config === null ? "settings that are not recorded" : config || "default settings";
}
