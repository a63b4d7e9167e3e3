import { MIB } from "../../core/support/index.js";
import type { AllocatorSettings } from "../model/settings.js";
import type { Context, Release } from "./releases.js";
import type { Dealings } from "./walk.js";

/**
 * The driver refuses a request while a little memory is still free: usually this much, and at most `MOST_SLACK_BYTES`.
 */
const USUAL_SLACK_BYTES = 4 * MIB;
const MOST_SLACK_BYTES = 64 * MIB;

/** A snapshot does not record its memory limit, but what was granted and what was refused bound it. */
export interface InferredLimit {
  /** Infinite if nothing was refused. */
  readonly bytes: number;
  /** The limit was below this. */
  readonly refusedBytes: number;
  /** Whether the device itself was full, as opposed to a memory fraction. */
  readonly ofDevice: boolean;
  /** Whether the run certainly had a memory fraction. A retry alone could also mean that the device was full. */
  readonly ofFraction: boolean;
  /** The reserved bytes above which garbage collection ran; infinite if it never did. */
  readonly collectAboveBytes: number;
}

function isCollection(release: Release, settings: AllocatorSettings): boolean {
  return settings.collectionThreshold > 0 && release.onlyLargeSegments && !release.failed;
}

/** The reserved total that the driver must have refused at this release; infinite if the release shows no refusal. */
export function refusedAt(release: Release, settings: AllocatorSettings): number {
  if (!release.forced || isCollection(release, settings)) return Infinity;
  return (release.failed ? release.reservedAfterBytes : release.reservedBeforeBytes) + release.wantedBytes;
}

export function inferLimit({ events, settings }: Context, dealings: Dealings): InferredLimit {
  let [refusedBytes, deviceBytes, collects, refusesWithRoom] = [Infinity, Infinity, false, false];
  for (const release of dealings.releases) {
    refusedBytes = Math.min(refusedBytes, refusedAt(release, settings));
    collects ||= release.forced && isCollection(release, settings);
    const deviceFreeBytes = release.failed ? events.address[release.requestEvent] : Infinity;
    if (deviceFreeBytes < release.wantedBytes + MOST_SLACK_BYTES) {
      deviceBytes = Math.min(deviceBytes, release.reservedAfterBytes + deviceFreeBytes - USUAL_SLACK_BYTES);
    } else refusesWithRoom ||= release.failed;
  }
  const ofDevice = deviceBytes < Infinity;
  // The lowest limit that allows all that was granted also refuses all that was refused.
  const leastBytes = ofDevice
    ? Math.max(dealings.peakReservedBytes, Math.min(deviceBytes, refusedBytes - 1))
    : dealings.grantedBytes;
  return {
    bytes: refusedBytes < Infinity ? leastBytes : Infinity,
    refusedBytes,
    ofDevice,
    ofFraction: collects || refusesWithRoom,
    collectAboveBytes: collects ? dealings.uncollectedBytes : Infinity,
  };
}
