import { Record, WIDE } from "../memory/record";
import { Entry } from "../registry/entry-tree";
import { REFUSED, Registry } from "../registry/registry";
import {
  BAD_ARGUMENT,
  BAD_HANDLE,
  BAD_POINTER,
  BAD_SIZE,
  Kind,
  NO_MEMORY,
  NOT_FOUND,
  OK,
  OVERFLOW,
  OVERLAP,
} from "./checks";
import { holds, itemOf } from "./exchange";

@unmanaged
class Range {
  address: u64;
  bytes: i64;
  entry: i64;
}

function registryOf(handle: i64): Registry {
  return changetype<Registry>(Record.resolve(WIDE, Kind.REGISTRY, handle));
}

/** The result's `exists` is false unless both handles are live, and the entry belongs to the registry. */
function entryOf(registry: Registry, handle: i64): Entry {
  return changetype<Entry>(registry.address ? Record.resolve(WIDE, registry.address, handle) : 0);
}

export function registry_create(): i64 {
  const registry = Registry.create();
  return registry.address ? registry.issue(Kind.REGISTRY) : NO_MEMORY;
}

export function registry_dispose(handle: i64): i64 {
  const registry = registryOf(handle);
  if (!registry.address) return BAD_HANDLE;
  registry.dispose();
  return OK;
}

export function registry_register(handle: i64, context: u64, base: u64, bytes: i64): i64 {
  const registry = registryOf(handle);
  if (!registry.address) return BAD_HANDLE;
  if (context == 0 || base == 0) return BAD_ARGUMENT;
  if (bytes <= 0) return BAD_SIZE;
  if (base + <u64>bytes < base) return OVERFLOW;
  const entry = registry.register(context, base, bytes);
  if (entry > 0) return entry;
  return entry == REFUSED ? OVERLAP : NO_MEMORY;
}

export function registry_release(handle: i64, entryHandle: i64): i64 {
  const registry = registryOf(handle);
  const entry = entryOf(registry, entryHandle);
  if (!entry.exists) return BAD_HANDLE;
  registry.release(entry);
  return OK;
}

export function registry_find(handle: i64, context: u64, address: u64, bytes: i64): i64 {
  const registry = registryOf(handle);
  if (!registry.address) return BAD_HANDLE;
  if (context == 0) return BAD_ARGUMENT;
  if (bytes <= 0) return BAD_SIZE;
  const entry = registry.findAny(context, address, bytes);
  return entry == REFUSED ? NOT_FOUND : entry;
}

export function registry_range(handle: i64, entryHandle: i64, at: u32): i64 {
  const entry = entryOf(registryOf(handle), entryHandle);
  if (!entry.exists) return BAD_HANDLE;
  if (!holds<Range>(at, 1)) return BAD_POINTER;
  const range = itemOf<Range>(at, 0);
  range.address = entry.base;
  range.bytes = entry.end - entry.base;
  range.entry = entryHandle;
  return OK;
}

export function registry_stamp(handle: i64, context: u64, at: u32, count: u32): i64 {
  const registry = registryOf(handle);
  if (!registry.address) return BAD_HANDLE;
  if (context == 0 || count == 0) return BAD_ARGUMENT;
  if (!holds<Range>(at, count)) return BAD_POINTER;
  for (let index: u32 = 0; index < count; index++) if (itemOf<Range>(at, index).bytes <= 0) return BAD_SIZE;
  for (let index: u32 = 0; index < count; index++) {
    const range = itemOf<Range>(at, index);
    range.entry = registry.find(context, range.address, range.bytes);
    if (range.entry == REFUSED) return NOT_FOUND;
  }
  return OK;
}

export function registry_is_current(handle: i64, at: u32, count: u32): i64 {
  const registry = registryOf(handle);
  if (!registry.address) return BAD_HANDLE;
  if (count == 0) return BAD_ARGUMENT;
  if (!holds<Range>(at, count)) return BAD_POINTER;
  for (let index: u32 = 0; index < count; index++)
    if (!entryOf(registry, itemOf<Range>(at, index).entry).exists) return 0;
  return 1;
}
