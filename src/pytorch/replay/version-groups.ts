import { rulesOf } from "../model/rules.js";
import { formatTorchVersion, KNOWN_VERSIONS, type VersionRange } from "../model/versions.js";
import type { Recording } from "../recording/recording.js";
import { DEFAULT_POOL } from "../snapshot.js";
import type { Reading } from "./reading.js";
import { orderByAge } from "./segment-ages.js";

/** Splits a range into runs of releases that would treat this recording alike, newest first. */
export function versionGroups({ memPools, spans }: Recording, { oldest, newest }: VersionRange): VersionRange[] {
  const hasPrivatePools = spans.some((span) => span.pool !== DEFAULT_POOL);
  const keyOf = (version: number): string => {
    const { tieBreak, expandsPrivatePools, ...ofMemPools } = rulesOf(version);
    return JSON.stringify([tieBreak, hasPrivatePools && expandsPrivatePools, memPools.size > 0 && ofMemPools]);
  };
  const groups: VersionRange[] = [];
  for (let version = newest, top = newest; version >= oldest; version--) {
    if (version > oldest && keyOf(version - 1) === keyOf(version)) continue;
    groups.push({ oldest: version, newest: top });
    top = version - 1;
  }
  return groups;
}

export function underVersions(reading: Reading, versions: VersionRange): Reading {
  const changed = { ...reading, versions, rules: rulesOf(versions.newest) };
  const needsAges = changed.rules.tieBreak === "age" && reading.firstSegments === reading.recording.firstSpans;
  return needsAges ? { ...changed, firstSegments: orderByAge(changed) } : changed;
}

export function spanning(ranges: readonly VersionRange[]): VersionRange {
  return {
    oldest: Math.min(...ranges.map(({ oldest }) => oldest)),
    newest: Math.max(...ranges.map(({ newest }) => newest)),
  };
}

export function formatVersionRange({ oldest, newest }: VersionRange): string {
  const [from, to] = [oldest, newest].map(formatTorchVersion);
  if (oldest === newest) return from;
  if (newest >= KNOWN_VERSIONS.newest) return `${from} or later`;
  return oldest <= KNOWN_VERSIONS.oldest ? `${to} or earlier` : `${from} to ${to}`;
}
