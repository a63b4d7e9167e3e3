// The caller has checked that contexts, bases and lengths are not 0, and that each base + length fits in 64 bits.
import { Record } from "../memory/record";
import { Entry, firstEndingAfter, giveBackAll, insert, lastAtOrBefore, remove } from "../registry/entry-tree";

const REFUSED: f64 = 0;
const NO_MEMORY: f64 = -1;

@unmanaged
class Registry extends Record {
  root: Entry;
}

/** A registry's address, or 0 if memory cannot grow. */
export function create(): u32 {
  const address = Record.take();
  if (address) {
    changetype<Registry>(address).owner = 0;
    changetype<Registry>(address).root = Entry.none;
  }
  return address;
}

export function dispose(registry: Registry): void {
  giveBackAll(registry.root);
  registry.giveBack();
}

/** The new entry's handle. It is refused if it overlaps a live one. */
export function register(registry: Registry, context: u64, base: u64, bytes: u64): f64 {
  const nearest = lastAtOrBefore(registry.root, context, base + bytes - 1);
  if (nearest.context == context && nearest.end > base) return REFUSED;
  const entry = changetype<Entry>(Record.take());
  if (!entry.exists) return NO_MEMORY;
  entry.context = context;
  entry.base = base;
  entry.end = base + bytes;
  registry.root = insert(registry.root, entry);
  return entry.issue(changetype<u32>(registry));
}

/** Whether the handle was live. */
export function release(registry: Registry, handle: f64): bool {
  const entry = changetype<Entry>(Record.resolve(changetype<u32>(registry), handle));
  if (!entry.exists) return false;
  registry.root = remove(registry.root, entry);
  entry.giveBack();
  return true;
}

/** The handle of the one entry that holds the whole range. Here `pointer + bytes` may overflow. */
export function find(registry: Registry, context: u64, pointer: u64, bytes: u64): f64 {
  const entry = lastAtOrBefore(registry.root, context, pointer);
  return entry.context == context && pointer < entry.end && bytes <= entry.end - pointer ? entry.handle : REFUSED;
}

/** The handle of the lowest entry that holds any byte of the range. Here too `pointer + bytes` may overflow. */
export function findAny(registry: Registry, context: u64, pointer: u64, bytes: u64): f64 {
  const entry = firstEndingAfter(registry.root, context, pointer);
  const meets = entry.context == context && (entry.base <= pointer || entry.base - pointer < bytes);
  return meets ? entry.handle : REFUSED;
}

/** Of a handle that is live, as is `bytesOf`. */
export function baseOf(registry: Registry, handle: f64): u64 {
  return changetype<Entry>(Record.resolve(changetype<u32>(registry), handle)).base;
}

export function bytesOf(registry: Registry, handle: f64): u64 {
  const entry = changetype<Entry>(Record.resolve(changetype<u32>(registry), handle));
  return entry.end - entry.base;
}

export function isLive(registry: Registry, handle: f64): bool {
  return Record.resolve(changetype<u32>(registry), handle) != 0;
}
