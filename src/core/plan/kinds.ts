// The kinds of findings and warnings. They are part of the format, since a `verdict` names one.

/** Every kind of finding. An op that could have several of those before "race" has the earliest in this list. */
export const FINDING_KINDS = [
  "invalid-free",
  "double-free",
  "use-after-free",
  "stale-graph",
  "out-of-bounds",
  "size-mismatch",
  "overlapping-copy",
  "overlapping-blocks",
  "misaligned",
  "not-mapped",
  "already-mapped",
  "not-device-accessible",
  "not-host-accessible",
  "not-managed",
  "wrong-context",
  "illegal-in-capture",
  "update-mismatch",
  "unfreed-graph-memory",
  "out-of-memory",
  "fragmented",
  "race",
  "uninitialized-read",
  "managed-while-busy",
  "call-in-callback",
  "leak",
  "invalid-call",
] as const;

export type FindingKind = (typeof FINDING_KINDS)[number];

/** What may be a mistake, or is not known. It stops no op. */
export const WARNING_KINDS = [
  "ignored-stream",
  "unreturned-memory",
  "doubtful-update",
  "orphaned-graph-memory",
  "possible-race",
  "possible-use-after-free",
  "possible-overrun",
  "unmodelled-call",
  "unmeasured-kernel",
  "unwatched-memory",
  "shared-between-processes",
  "failed-call",
  "recorder-trouble",
  "unsupported-call",
  "unknown-pointer",
] as const;

export type WarningKind = (typeof WARNING_KINDS)[number];
