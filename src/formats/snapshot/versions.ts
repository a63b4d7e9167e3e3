import { InputError } from "../../core/support/index.js";
import { oldestReading } from "../../pytorch/model/settings.js";
import { KNOWN_VERSIONS, type TorchVersion, type VersionRange } from "../../pytorch/model/versions.js";
import { type DeviceTrace, UNKNOWN_POOL } from "../../pytorch/snapshot.js";
import type { Dict } from "./segments.js";
import { recordedConfig } from "./settings.js";

/** Fields of a snapshot, its settings, its segments and its events, with the release that first wrote each. */
const FIELDS_SINCE = {
  segment_pool_id: 201,
  allocator_settings: 203,
  external_annotations: 205,
  compile_context: 208,
  graph_capture_record_stream_reuse: 209,
  user_metadata: 210,
  PYTORCH_ALLOC_CONF: 210,
  pool_id: 212,
  max_round_threshold: 213,
  host_segments: 214,
};
type Field = keyof typeof FIELDS_SINCE;

const keysOf = (value: unknown): unknown[] => (value instanceof Map ? [...value.keys()] : []);

function oldestAccepting(config: string): TorchVersion {
  try {
    return oldestReading(config);
  } catch (error) {
    if (error instanceof InputError) return KNOWN_VERSIONS.oldest;
    throw error;
  }
}

/**
 * The PyTorch versions that could have written a snapshot. It does not name its version, but each field was added in a
 * known one. `eventFields` says which of `compile_context` and `user_metadata` the events have, if the reader looked
 * for them.
 */
export function versionsShownBy(
  parts: Dict,
  devices: readonly DeviceTrace[],
  eventFields?: readonly string[],
): VersionRange {
  const [settings, segments] = [parts.get("allocator_settings"), parts.get("segments")];
  const pools = devices.flatMap(({ events }) => [...events.pool.subarray(0, 1)]);
  const present = new Set([
    ...[parts, settings, Array.isArray(segments) && segments[0]].flatMap(keysOf),
    ...(eventFields ?? []),
    pools.some((pool) => pool !== UNKNOWN_POOL) && "pool_id",
  ]);
  const shown = Object.entries(FIELDS_SINCE).filter(([field]) => present.has(field));
  const oldest = Math.max(KNOWN_VERSIONS.oldest, ...shown.map(([, since]) => since));

  // A missing field shows an older version only in an untrimmed file from a CUDA or ROCm build. XPU never writes most
  // of the fields, and a file that a script has trimmed also lacks the ones that are tested for here.
  const expected: Field[] = [];
  if (["allocated_size", "active_size", "requested_size"].every((field) => present.has(field))) {
    expected.push("segment_pool_id");
  }
  if (present.has("pinned_num_register_threads")) {
    expected.push("max_round_threshold");
    if (pools.length > 0) expected.push("pool_id");
    if (pools.length > 0 && eventFields) expected.push("compile_context", "user_metadata");
  }
  const bounds = expected.filter((field) => !present.has(field)).map((field) => FIELDS_SINCE[field] - 1);
  // If a field is missing though a newer one is there, the file was edited, and no missing field proves anything.
  const newest = Math.min(KNOWN_VERSIONS.newest, ...(bounds.every((bound) => bound >= oldest) ? bounds : []));

  // PyTorch records the last settings string even if it refused it, so the fields win where the two disagree.
  const needed = oldestAccepting(recordedConfig(settings));
  return { oldest: needed <= newest ? Math.max(oldest, needed) : oldest, newest };
}
