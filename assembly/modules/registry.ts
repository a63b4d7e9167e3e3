// Handles cross as f64, which JavaScript passes with no BigInt. The caller has checked that contexts, bases and lengths
// are not 0, and that each base + length fits in 64 bits.
import { Record, WIDE } from "../memory/record";
import { Whole } from "../memory/whole";
import { Entry } from "../registry/entry-tree";
import { Registry } from "../registry/registry";

function entryOf(registry: Registry, handle: f64): Entry {
  return changetype<Entry>(Record.resolve(WIDE, registry.address, Whole.ofHandle(handle)));
}

/** A registry's address, or 0 if memory cannot grow. */
export function create(): Registry {
  return Registry.create();
}

export function dispose(registry: Registry): void {
  registry.dispose();
}

export function register(registry: Registry, context: u64, base: u64, bytes: u64): f64 {
  return <f64>registry.register(context, base, bytes);
}

/** Whether the handle was live. */
export function release(registry: Registry, handle: f64): bool {
  const entry = entryOf(registry, handle);
  if (entry.exists) registry.release(entry);
  return entry.exists;
}

export function find(registry: Registry, context: u64, pointer: u64, bytes: u64): f64 {
  return <f64>registry.find(context, pointer, bytes);
}

export function findAny(registry: Registry, context: u64, pointer: u64, bytes: u64): f64 {
  return <f64>registry.findAny(context, pointer, bytes);
}

/** `baseOf` and `bytesOf` need a handle that is live. */
export function baseOf(registry: Registry, handle: f64): u64 {
  return entryOf(registry, handle).base;
}

export function bytesOf(registry: Registry, handle: f64): u64 {
  const entry = entryOf(registry, handle);
  return entry.end - entry.base;
}

export function isLive(registry: Registry, handle: f64): bool {
  return entryOf(registry, handle).exists;
}
