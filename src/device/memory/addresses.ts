// Addresses out, and foreign pointers in.
import { Arena, BASE_ALIGN, type Block, type Span } from "../../core/simulator/index.js";
import { formatAddress } from "../../core/support/hex.js";
import { describeValue, InputError, quote } from "../../core/support/index.js";
import type { Runtime } from "../session/runtime.js";
import type { Session } from "../session/session.js";
import { isUsable, isValid } from "./access.js";
import { allocate, viewOf } from "./lifetime.js";

/** Memory is placed when an address in it is first given out. One lease's gives away those of its whole arena. */
function startOf({ state: { addresses }, backend }: Session, { block, memory, offset }: Span): bigint {
  if (addresses.baseOf(memory) === undefined) addresses.place(block.arena ?? block, backend.addressOf(memory));
  return addresses.baseOf(memory)! + BigInt(offset);
}

/** It applies no op unless it is at fault, so a capture does not mind it. */
export function addressAt(session: Session, target: Span, offset: number): bigint {
  session.requireOpen();
  if (isValid({ target, offset, bytes: 0 })) return target.bytes === 0 ? 0n : startOf(session, target) + BigInt(offset);
  viewOf(session, target, offset, 0, "address");
  return 0n;
}

/** An empty range belongs to what it lies strictly inside. */
function ownerOf(session: Session, address: bigint, bytes: number): Block | undefined {
  const owner = session.state.addresses.ownerOf(address, Math.max(bytes, 1));
  return owner && (bytes > 0 || startOf(session, owner) < address) ? owner : undefined;
}

/** A pointer into memory that the Device knows becomes a view of it: as two allocations, their races would be missed. */
export function wrap(runtime: Runtime, address: bigint, bytes: number, owned: boolean, label: string): Span {
  const { session, backend } = runtime;
  if (typeof address !== "bigint" || address < 0n || address + BigInt(bytes) > 2n ** 64n) {
    throw new InputError(`An address is a bigint whose range fits in 64 bits, not ${describeValue(address)}.`);
  }
  if (address === 0n && bytes > 0) throw new InputError("A null address cannot hold any elements.");
  const known = ownerOf(session, address, bytes);
  if (known && !(known instanceof Arena)) {
    const offset = Number(address - startOf(session, known));
    if (owned) throw new InputError(`${formatAddress(address)} lies in ${quote(known.name)}, which has an owner.`);
    if (offset < 0) throw new InputError(`The range at ${formatAddress(address)} runs into ${quote(known.name)}.`);
    return viewOf(session, known, offset, bytes, label);
  }
  const facts = {
    foreign: true,
    mustFree: owned || undefined,
    skew: (bytes > 0 && Number(address % BigInt(BASE_ALIGN))) || undefined,
    dangling: bytes > 0 && (known || backend.hasIssued(address)) ? formatAddress(address) : undefined,
  };
  const block = allocate(runtime, { label, kind: "device", bytes, facts, existing: { address, owned } });
  if (bytes > 0 && isUsable(block)) session.state.addresses.place(block, address);
  return block;
}
