// Addresses out, and foreign pointers in.
import { Fault } from "../../core/simulator/findings.js";
import { describeValue } from "../../core/support/arguments.js";
import { InputError } from "../../core/support/errors.js";
import { quote } from "../../core/support/text.js";
import type { Runtime } from "../session/runtime.js";
import type { Session } from "../session/session.js";
import { Allocation, isValid, type Target } from "./allocation.js";
import { allocate, viewOf } from "./lifetime.js";

const hexOf = (address: bigint): string => `0x${address.toString(16)}`;

function baseOf(session: Session, allocation: Allocation): bigint {
  const owner = allocation.arena ?? allocation;
  owner.address ??= session.backend.addressOf(session.simulator.regionOf(allocation.whole.name)!.memory);
  return startOf(allocation)!;
}

/** Undefined until an address in its memory is given out. One lease's address gives away those of its whole arena. */
function startOf({ arena, address, baseOffset }: Allocation): bigint | undefined {
  return arena?.address === undefined ? address : arena.address + BigInt(baseOffset);
}

function meets(allocation: Allocation, address: bigint, bytes: number): boolean {
  const start = startOf(allocation);
  if (start === undefined || allocation.whole.bytes === 0) return false;
  return start < address + BigInt(bytes) && address < start + BigInt(allocation.whole.bytes);
}

/** It applies no op unless it is at fault, so a capture does not mind it. */
export function addressAt(session: Session, target: Target, offset: number): bigint {
  session.requireOpen();
  if (!isValid({ target, offset, bytes: 0 })) {
    viewOf(session, target, offset, 0, "address");
    return 0n;
  }
  return target.bytes === 0 ? 0n : baseOf(session, target.allocation) + BigInt(target.offset + offset);
}

/** The first buffer that the range meets, and whether it meets an arena, even a freed one that a lease holds on to. */
function lookUp(session: Session, address: bigint, bytes: number): { known?: Allocation; isInArena: boolean } {
  let known: Allocation | undefined;
  let isInArena = false;
  for (const each of session.live.list()) {
    if (!meets(each.arena ?? each, address, bytes)) continue;
    isInArena ||= each.isArena || each.arena !== undefined;
    if (!each.isArena && meets(each, address, bytes) && (!known || startOf(each)! < startOf(known)!)) known = each;
  }
  return { known, isInArena };
}

/** A pointer into memory that the Device knows becomes a view of it: as two allocations, their races would be missed. */
function aliasOf(session: Session, known: Allocation, address: bigint, bytes: number, label: string): Target {
  const offset = Number(address - startOf(known)!);
  if (offset < 0) throw new InputError(`The range at ${hexOf(address)} runs into ${quote(known.whole.name)}.`);
  const alias = viewOf(session, known.whole, offset, bytes, label);
  alias.isAlias = true;
  return alias;
}

export function wrap(runtime: Runtime, address: bigint, bytes: number, owned: boolean, label: string): Target {
  const { session, backend } = runtime;
  if (typeof address !== "bigint" || address < 0n || address + BigInt(bytes) > 2n ** 64n) {
    throw new InputError(`An address is a bigint whose range fits in 64 bits, not ${describeValue(address)}.`);
  }
  if (address === 0n && bytes > 0) throw new InputError("A null address cannot hold any elements.");
  const { known, isInArena } = lookUp(session, address, bytes);
  if (known && owned) throw new InputError(`${hexOf(address)} lies in ${quote(known.whole.name)}, which has an owner.`);
  if (known) return aliasOf(session, known, address, bytes, label);

  if (bytes > 0 && (isInArena || backend.hasIssued(address))) {
    const { whole } = new Allocation(session.newName(label), "device", bytes, "borrowed");
    const message = `${hexOf(address)} is an address of this device that no live buffer holds`;
    const fault = new Fault("use-after-free", message, "Keep the buffer for as long as its address is in use.");
    session.refuse({ op: "alloc", id: whole.name, bytes, foreign: true }, fault);
    session.discard(whole);
    return whole;
  }
  const ownership = owned ? "adopted" : "borrowed";
  const allocation = allocate(runtime, { label, kind: "device", bytes, ownership, existing: { address, owned } });
  allocation.address = address;
  allocation.baseOffset = Number(address % 256n);
  return allocation.whole;
}

/** The twin takes each base to lie on 256, which a caller's array or pointer need not, and knows no element size. */
export function misalignment({ name, offset, allocation }: Target, align: number): Fault | undefined {
  if ((allocation.baseOffset + offset) % align === 0) return undefined;
  const message = `${quote(name)} starts ${(allocation.baseOffset + offset) % align} bytes past a multiple of ${align}`;
  const fix = `Pad what comes before it to a multiple of ${align}, or raise "align" where it is placed.`;
  return new Fault("misaligned", message, fix, [allocation.created]);
}
