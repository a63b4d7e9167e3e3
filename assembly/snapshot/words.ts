// The strings that are numbered before a file is read, so that they can be told apart without decoding. Each member is
// spelt as in a snapshot, and its value is its string's index.

/** Actions are numbered first, so that an action's string index is its code. */
export const enum Action {
  other,
  alloc,
  free_requested,
  free_completed,
  segment_alloc,
  segment_free,
  segment_map,
  segment_unmap,
  oom,
}

export const enum Key {
  action = Action.oom + 1,
  addr,
  device_free,
  size,
  stream,
  frames,
  pool_id,
  filename,
  name,
  line,
  time_us,
  device,
  stage,
  // Only the first event is searched for these, since every event has them or none does.
  compile_context,
  user_metadata,
}

export const EMPTY_STRING = Key.user_metadata + 1;
