/** A file's kind must show within so many bytes. */
export const SNIFFED_BYTES = 2 ** 14;

export type HeadKind = "plan" | "snapshot" | "profile" | "layout";

export const HEAD_NAMES: Record<HeadKind, string> = {
  plan: "a plan",
  snapshot: "a PyTorch memory snapshot",
  profile: "a PyTorch profiler trace",
  layout: "a checkpoint or a model's config",
};

const KINDS_BY_KEY: [RegExp, HeadKind][] = [
  [/^(memtwin|op)$/, "plan"],
  [/^(segments|device_traces|allocator_settings|external_annotations|total_size|segment_type|blocks)$/, "snapshot"],
  [/^(traceEvents|schemaVersion|deviceProperties|distributedInfo|baseTimeNanoseconds|displayTimeUnit|ph)$/, "profile"],
  [/^(metadata|weight_map|d_model|hidden_size|model_type|architectures|ssm_cfg)$/, "layout"],
];

export function lookUp<Kind>(table: [RegExp, Kind][], word: string): Kind | undefined {
  return table.find(([pattern]) => pattern.test(word))?.[1];
}

/** What a file's first bytes say that it is, once it is unpacked. */
export function kindOfHead(head: Uint8Array): HeadKind | undefined {
  const text = String.fromCharCode(...head.subarray(0, SNIFFED_BYTES));
  // A safetensors header's length can start with a pickle's first bytes, so it is tried first.
  if (text.startsWith("GGUF") || text.startsWith("\0\0\0\0{", 4)) return "layout";
  if (head[0] === 0x80 && head[1] >= 2 && head[1] <= 5) return "snapshot";
  // The keys are ASCII, so dropping zero bytes is enough to read them in UTF-16.
  for (const [, key] of text.replaceAll("\0", "").matchAll(/"(\w+)"\s*:/g)) {
    const kind = lookUp(KINDS_BY_KEY, key);
    if (kind) return kind;
  }
  return undefined;
}
