import { type AllocatorSettings, formatAllocatorSettings } from "../model/settings.js";
import { refusedAt } from "../recording/limit.js";
import type { Recording } from "../recording/recording.js";
import type { Release } from "../recording/releases.js";
import type { Span } from "../spans.js";
import { limitsOf } from "./limits.js";
import type { Reading } from "./reading.js";

interface MoreConditions {
  /** The card's whole memory, of which `per_process_memory_fraction` is a share. */
  readonly cardBytes?: number;
  /** Whether to leave out the segments from before the first event, even under the recorded settings. */
  readonly fresh?: boolean;
}

/** The conditions of one run of the model. */
export interface Scenario extends Omit<Reading, "firstSegments"> {
  readonly settings: AllocatorSettings;
  /** The segments that predate the trace. If undefined, their live blocks are allocated again in an empty cache. */
  readonly firstSegments: readonly Span[] | undefined;
  readonly limitBytes: number;
  /** Whether the limit is inferred from the recording, rather than given as a capacity or as a share of a card. */
  readonly limitIsInferred: boolean;
  readonly limitIsDevice: boolean;
  readonly collectAboveBytes: number;
  /**
   * Whether the allocator caused a release. If so, it is not repeated: the model decides for itself what to release.
   */
  readonly isForced: (release: Release) => boolean;
  /** The blocks that stay pending until a forced release's request has been tried. */
  readonly awaitedAt: (release: Release) => readonly number[];
  readonly limitAt: (release: Release) => number;
}

export function areRecordedSettings(recording: Recording, settings: AllocatorSettings): boolean {
  return formatAllocatorSettings(settings) === formatAllocatorSettings(recording.settings);
}

/** Whether the recorded run could have had this limit. */
export function couldBeRecordedLimit({ grantedBytes, peakReservedBytes, limit }: Recording, bytes: number): boolean {
  return bytes >= (limit.ofDevice ? peakReservedBytes : grantedBytes) && bytes < limit.refusedBytes;
}

/** With no capacity, the limit is the one inferred from the recording. An infinite capacity removes the limit. */
export function scenarioFor(
  reading: Reading,
  settings: AllocatorSettings = reading.recording.settings,
  askedCapacity?: number,
  { cardBytes, fresh }: MoreConditions = {},
): Scenario {
  const { recording } = reading;
  const { capacity, isCard, collectAboveBytes } = limitsOf(reading, settings, askedCapacity, cardBytes);
  const { limit } = recording;
  const asRecorded = areRecordedSettings(recording, settings);
  const limitBytes = capacity ?? limit.bytes;
  const mayBeRecordedLimit = capacity === undefined || couldBeRecordedLimit(recording, capacity);
  const recordedLimitBytes = mayBeRecordedLimit ? limitBytes : limit.bytes;
  const holdsFirstState = recording.firstReservedBytes <= limitBytes || limitBytes === recordedLimitBytes;
  const threshold = settings.collectionThreshold;
  return {
    ...reading,
    settings,
    firstSegments: asRecorded && holdsFirstState && !fresh ? reading.firstSegments : undefined,
    limitBytes,
    limitIsInferred: capacity === undefined,
    limitIsDevice: isCard || (limit.ofDevice && mayBeRecordedLimit),
    collectAboveBytes,
    isForced: (release) =>
      release.forced ||
      (release.requestEvent >= 0 && release.reservedBeforeBytes + release.wantedBytes > recordedLimitBytes),
    // The recorded request found no block whether or not the frees that look immediate had completed. With other
    // settings or another limit they may matter, so there they are kept pending too.
    awaitedAt: (release) =>
      asRecorded && limitBytes === recordedLimitBytes && threshold === 0 && settings.maxSplitBytes === Infinity
        ? release.completed
        : release.delayed,
    // Free device memory changes as other processes and libraries use it, so each recorded refusal has its own limit.
    limitAt: (release) =>
      asRecorded && capacity === undefined ? Math.min(limitBytes, refusedAt(release, settings) - 1) : limitBytes,
  };
}
