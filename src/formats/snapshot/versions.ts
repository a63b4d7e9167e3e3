import { KNOWN_VERSIONS, type VersionRange } from "../../pytorch/model/versions.js";
import { type DeviceTrace, hasHistory, UNKNOWN_POOL } from "../../pytorch/snapshot.js";
import type { Dict } from "./segments.js";

/** A snapshot does not name its PyTorch version, but each of its fields came with one. */
export function versionsShownBy(_parts: Dict, devices: readonly DeviceTrace[]): VersionRange {
  const traces = devices.filter(hasHistory);
  const namesPools = traces.some(({ events }) => events.pool[0] !== UNKNOWN_POOL);
  if (traces.length === 0) return KNOWN_VERSIONS;
  return namesPools ? { ...KNOWN_VERSIONS, oldest: 212 } : { ...KNOWN_VERSIONS, newest: 211 };
}
