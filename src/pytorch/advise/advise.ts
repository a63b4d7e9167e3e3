import { formatSize, requireWhole } from "../../core/support/index.js";
import * as Warnings from "../explain/warnings.js";
import { peaksOf } from "../history.js";
import { formatAllocatorSettings, parseAllocatorSettings } from "../model/settings.js";
import { type Baseline, baselineOf } from "../replay/baseline.js";
import type { ReplayOptions } from "../replay/replay.js";
import { runModel } from "../replay/run.js";
import { scenarioFor } from "../replay/scenario.js";
import type { Snapshot } from "../snapshot.js";
import { arenaBytes } from "./arena.js";
import { smallestCapacity } from "./smallest-capacity.js";

export type AdviseOptions = Omit<ReplayOptions, "config">;

export interface AdviceOption {
  readonly config: string;
  /** With no limit, or under the capacity if one was given. */
  readonly peakReservedBytes: number;
  readonly retries: number;
  readonly ooms: number;
  /** A replay under this capacity has no OOM. For a long trace, only the best and the recorded settings have one. */
  readonly smallestCapacityBytes: number | null;
  /** Whether it has no OOM under `Advice.oomLimitBytes`; null if there is no such limit. */
  readonly avoidsOom: boolean | null;
}

/** What `memtwin advise --json` prints. */
export interface Advice {
  readonly device: number;
  readonly capacity: number | null;
  /** If the recorded run ran out of memory and no capacity is given, the limit that the trace shows. */
  readonly oomLimitBytes: number | null;
  /** Those with no OOM first, then by peak reserved bytes. */
  readonly options: readonly AdviceOption[];
  readonly recordedConfig: string;
  /** The best option that avoids the recorded OOM; or else the best; or the recorded one if none beats it. */
  readonly recommendedConfig: string;
  /** The line to put before the command that starts the program. */
  readonly environment: string;
  /** The most that live tensors asked for at once. No allocator can do with less. */
  readonly lowerBoundBytes: number;
  /** What one best-fit arena would need. */
  readonly arenaBytes: number | null;
  /** The least among the options. */
  readonly smallestCapacityBytes: number | null;
  readonly warnings: readonly Warnings.ReplayWarning[];
}

/** Simplest first, which is how ties are settled. */
const CANDIDATES = [
  "",
  "expandable_segments:True",
  ...[1024, 512, 256, 128, 64, 32].map((megabytes) => `max_split_size_mb:${megabytes}`),
  ...[16, 8, 4, 2].map((divisions) => `roundup_power2_divisions:${divisions}`),
  ...[16, 4].map((divisions) => `expandable_segments:True,roundup_power2_divisions:${divisions}`),
];
const CANDIDATES_UNDER_A_LIMIT = [0.8, 0.6].map((share) => `garbage_collection_threshold:${share}`);
const LONG_TRACE_EVENTS = 200_000;

/** Pending frees are left out, since an allocator could wait for them. */
function lowerBoundOf({ recording: { events, requests } }: Baseline): number {
  const blocks = { ...requests, bytes: requests.requestedBytes };
  return peaksOf({ eventCount: events.action.length, blocks, segments: [] }).allocated.bytes;
}

function environmentFor(config: string): string {
  return `PYTORCH_CUDA_ALLOC_CONF=${/[[>]/.test(config) ? `'${config}'` : config}`;
}

/** Replays a snapshot under each of the usual settings, and ranks them. */
export function adviseSnapshot(snapshot: Snapshot, { device, capacity, onProgress }: AdviseOptions = {}): Advice {
  if (capacity !== undefined) requireWhole("The capacity", capacity);
  const baseline = baselineOf(snapshot, device);
  const { recording } = baseline;
  const recordedConfig = formatAllocatorSettings(recording.settings);
  const configs = [
    ...new Set([recordedConfig, ...CANDIDATES, ...(capacity === undefined ? [] : CANDIDATES_UNDER_A_LIMIT)]),
  ];
  const settingsOf = (config: string) =>
    config === recordedConfig ? recording.settings : parseAllocatorSettings(config);
  const scenarioOf = (config: string) => scenarioFor(baseline, settingsOf(config), capacity ?? Infinity);
  const lowerBoundBytes = lowerBoundOf(baseline);

  const ranked = configs
    .map((config, index) => {
      const { history, retries } = runModel(scenarioOf(config));
      onProgress?.((index + 1) / configs.length / 2);
      return { config, peakReservedBytes: history.peaks.reserved.bytes, retries, ooms: history.ooms.length };
    })
    .sort(
      (one, other) => Math.sign(one.ooms) - Math.sign(other.ooms) || one.peakReservedBytes - other.peakReservedBytes,
    );
  const ranOut = recording.ooms.length > 0;
  const oomLimitBytes = ranOut && capacity === undefined ? recording.limit.bytes : null;
  const avoidsOom = (config: string): boolean =>
    runModel(scenarioFor(baseline, settingsOf(config)), { mostOoms: 1 }).history.ooms.length === 0;
  const isLong = recording.events.action.length > LONG_TRACE_EVENTS;
  const options = ranked.map((option, index): AdviceOption => {
    const searches = !isLong || index === 0 || option.config === recordedConfig;
    const smallestCapacityBytes = searches
      ? smallestCapacity(baseline, settingsOf(option.config), lowerBoundBytes, option.peakReservedBytes)
      : null;
    onProgress?.(0.5 + (index + 1) / configs.length / 2);
    return { ...option, smallestCapacityBytes, avoidsOom: oomLimitBytes === null ? null : avoidsOom(option.config) };
  });

  const warnings = Warnings.recordingWarnings(baseline, baseline.outcome);
  if (oomLimitBytes !== null) warnings.push(Warnings.inferredLimitWarning(recording));
  if (ranOut) warnings.push(Warnings.AFTER_OOM_WARNING);
  let recommendedConfig = options[0].ooms > 0 ? recordedConfig : options[0].config;
  if (recording.firstReservedBytes > 0) {
    // Any other settings gain from a fresh start alone, so they have to beat the recorded ones given the same.
    const { peaks, ooms } = runModel({ ...scenarioOf(recordedConfig), firstSegments: undefined }).history;
    if (ooms.length === 0 && peaks.reserved.bytes <= options[0].peakReservedBytes) recommendedConfig = recordedConfig;
    const message =
      "Under other settings the trace's first blocks are packed afresh, so a real run may need more. " +
      `From such a start the recorded settings reserve ${formatSize(peaks.reserved.bytes)}.`;
    warnings.push({ kind: "fresh-start", message });
  }
  recommendedConfig = options.find((option) => option.avoidsOom)?.config ?? recommendedConfig;
  const capacities = options.flatMap((option) => option.smallestCapacityBytes ?? []);
  return {
    device: baseline.device,
    capacity: capacity ?? null,
    oomLimitBytes,
    options,
    recordedConfig,
    recommendedConfig,
    environment: environmentFor(recommendedConfig),
    lowerBoundBytes,
    arenaBytes: arenaBytes(recording),
    smallestCapacityBytes: capacities.length > 0 ? Math.min(...capacities) : null,
    warnings,
  };
}
