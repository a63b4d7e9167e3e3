// Gives out the addresses of buffers, and wraps pointers that come from other code.
import { Arena, type Block, outermost, type Span } from "../../core/simulator/index.js";
import { formatAddress } from "../../core/support/hex.js";
import { describeValue, InputError, quote } from "../../core/support/index.js";
import type { Runtime } from "../session/runtime.js";
import { isUsable, isValid } from "./access.js";
import { allocate, reserve, viewOf } from "./lifetime.js";

/** The address of a span. An allocation, or a lease's whole arena, enters the address book when first asked for one. */
export function startOf({ session, backend, wrappers }: Runtime, { block, memory, offset }: Span): bigint {
  const { addresses } = session.state;
  const whole = outermost(block);
  if (memory.foreign) return wrappers.addressOf(whole)! + BigInt(offset - memory.origin);
  if (addresses.baseOf(memory) === undefined) addresses.place(whole.arena ?? whole, backend.addressOf(memory));
  return addresses.baseOf(memory)! + BigInt(offset);
}

/** Applies an op only to report a bad target or offset, so asking for an address is allowed during a capture. */
export function addressAt(runtime: Runtime, target: Span, offset: number): bigint {
  runtime.session.requireOpen();
  if (!isValid({ target, offset, bytes: 0 })) return (viewOf(runtime.session, target, offset, 0, "address"), 0n);
  if (target.bytes === 0) return 0n;
  const address = startOf(runtime, target) + BigInt(offset);
  runtime.givenAddresses.add(address, offset === 0 ? target : target.part(offset, 0));
  return address;
}

/** An arena takes no `view`, so an empty `reserve` is what reports the finding if the arena is freed. */
export function addressOfArena(runtime: Runtime, arena: Block): bigint {
  return isUsable(arena) ? addressAt(runtime, arena, 0) : (reserve(runtime.session, arena, [], "address"), 0n);
}

/** The block that holds any of these bytes. An empty range has an owner only if it lies strictly inside one. */
function ownerOf(runtime: Runtime, address: bigint, bytes: number): Block | undefined {
  const owner = runtime.session.state.addresses.ownerOf(address, Math.max(bytes, 1));
  return owner && (bytes > 0 || startOf(runtime, owner) < address) ? owner : undefined;
}

/**
 * The placed block that an address inside `pool` refers to, if any. A live block at the address wins over a freed one
 * that gave the address out, since the program may have computed it again. The pool's own `address` refers to no block.
 */
export function placedBlockAt(runtime: Runtime, pool: Block, address: bigint): Block | undefined {
  const { givenAddresses } = runtime;
  const [giver] = givenAddresses.at(address);
  if (!pool.tenancy || giver?.block === pool) return undefined;
  const offset = pool.offset + Number(address - startOf(runtime, pool));
  const holder = pool.tenancy.holderOf(offset, offset + 1);
  if (holder) return placedBlockAt(runtime, holder, address) ?? holder;
  return giver?.block.freed && outermost(giver.block) === outermost(pool) ? giver.block : undefined;
}

function requireNoOwner(address: bigint, owner: Block | undefined): void {
  if (owner) throw new InputError(`${formatAddress(address)} lies in ${quote(owner.name)}, which has an owner.`);
}

/** A pointer into the Device's own memory becomes a view of it. Any other is foreign memory, known by its address. */
export function wrap(runtime: Runtime, address: bigint, bytes: number, owned: boolean, label: string): Span {
  const { session, backend, wrappers } = runtime;
  if (typeof address !== "bigint" || address < 0n || address + BigInt(bytes) > 2n ** 64n) {
    throw new InputError(`An address is a bigint whose range fits in 64 bits, not ${describeValue(address)}.`);
  }
  if (address === 0n && bytes > 0) throw new InputError("A null address cannot hold any elements.");
  const owner = ownerOf(runtime, address, bytes);
  const placed = owner && placedBlockAt(runtime, owner, address);
  const fitsPlaced = placed && address + BigInt(bytes) <= startOf(runtime, placed) + BigInt(placed.bytes);
  const known = fitsPlaced ? placed : owner;
  if (known && !(known instanceof Arena)) {
    const offset = Number(address - startOf(runtime, known));
    if (owned) requireNoOwner(address, known);
    if (offset < 0) throw new InputError(`The range at ${formatAddress(address)} runs into ${quote(known.name)}.`);
    return viewOf(session, known, offset, bytes, label);
  }
  if (owned && bytes > 0)
    requireNoOwner(
      address,
      [...wrappers.over(address, 1)].find((each) => each.mustFree),
    );
  const facts = {
    foreign: true,
    mustFree: owned || undefined,
    address: bytes > 0 ? address.toString(16).padStart(16, "0") : undefined,
    dangling: bytes > 0 && (known || backend.hasIssued(address)) ? formatAddress(address) : undefined,
  };
  const block = allocate(runtime, { label, kind: "device", bytes, facts, existing: { address, owned } });
  if (bytes === 0 || !isUsable(block)) return block;
  wrappers.add(block, address);
  // Freeing an owning wrapper frees the memory, so remember the address to recognize it as stale afterwards.
  if (owned) runtime.givenAddresses.add(address, block);
  return block;
}
