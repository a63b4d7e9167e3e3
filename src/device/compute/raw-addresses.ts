// Finds addresses that a launch passes as plain values. The memory at such an address must be live. What the kernel
// does with it can only be guessed.
import { Arena, type Block, sharedBytes, type Span } from "../../core/simulator/index.js";
import { formatAddress } from "../../core/support/hex.js";
import { quote } from "../../core/support/index.js";
import { placedBlockAt, startOf } from "../memory/addresses.js";
import type { Runtime } from "../session/runtime.js";
import type { Extra } from "./call.js";

export const ADDRESS_BYTES = 8;
/** Smaller values are sizes and counts: no system maps memory there. */
const LEAST_ADDRESS = 2n ** 16n;

interface Pointee {
  /** The bytes from the address to the end of its buffer. Empty if the address is that end, or the buffer is freed. */
  readonly rest: Span;
  /** The value is the `address` of exactly one live buffer, and that buffer is not a pool with blocks placed in it. */
  readonly isWhole: boolean;
}

function* wordsIn(values: readonly Uint8Array[]): Generator<bigint> {
  for (const { buffer, byteOffset, length } of values) {
    const view = new DataView(buffer, byteOffset, length);
    for (let at = 0; at + ADDRESS_BYTES <= length; at += ADDRESS_BYTES) yield view.getBigUint64(at, true);
  }
}

function ownerOf({ session, wrappers }: Runtime, address: bigint): Block | undefined {
  const owner = session.state.addresses.ownerOf(address, 1);
  if (owner) return owner;
  const [wrapper] = wrappers.over(address, 1);
  return wrapper;
}

function restOf(runtime: Runtime, block: Block, address: bigint): Pointee {
  const offset = block.freed ? block.bytes : Number(address - startOf(runtime, block));
  return { rest: block.part(offset, block.bytes - offset), isWhole: false };
}

/** What an address points to, or undefined if it is not one of this Device's addresses. */
function pointeeOf(runtime: Runtime, address: bigint): Pointee | "dangling" | undefined {
  const { backend, givenAddresses } = runtime;
  const givers = givenAddresses.at(address);
  const [giver, rival] = givers.filter(({ block }) => !block.freed);
  if (giver && !rival && giver.bytes > 0 && !giver.block.tenancy) return { rest: giver, isWhole: true };
  const pool = giver?.block ?? ownerOf(runtime, address);
  const owner = giver?.block ?? (pool && (placedBlockAt(runtime, pool, address) ?? pool));
  // The program has only asked for addresses of this pool's blocks, and no live block holds this one. So it is
  // dangling, unless it points just past the end of a block.
  if (owner?.tenancy && !givenAddresses.hasGiven(owner) && !owner.memory.foreign) {
    const before = placedBlockAt(runtime, owner, address - 1n);
    return before ? restOf(runtime, before, address) : "dangling";
  }
  if (owner && (giver || !(owner instanceof Arena))) return restOf(runtime, owner, address);
  // A freed buffer that gave out this address makes it stale, with two exceptions: freeing a borrowed wrapper does not
  // free its memory, and on a GPU other code may have been given the address since.
  const gone = givers.find(({ memory }) => !memory.foreign || memory.mustFree);
  if (gone && !backend.isForeign(address)) return restOf(runtime, gone.block, address);
  const before = ownerOf(runtime, address - 1n);
  if (before && !(before instanceof Arena)) return restOf(runtime, before, address);
  return owner || backend.hasIssued(address) ? "dangling" : undefined;
}

/**
 * The accesses that a launch may make through addresses among its `values`, beyond the spans that it `declared`.
 * Returns "refused" after reporting a stale address.
 */
export function rawAddresses(
  runtime: Runtime,
  name: string,
  values: readonly Uint8Array[],
  declared: readonly Span[],
): Extra | "refused" | undefined {
  const say = (verdict: "use-after-free" | "unknown-pointer", because: string, instead: string): unknown =>
    runtime.session.apply({ op: "call", name, verdict, because: `${quote(name)} is given ${because}`, instead });
  const [reads, mayWrite]: Span[][] = [[], []];
  for (const address of new Set(wordsIn(values))) {
    const pointee = address < LEAST_ADDRESS ? undefined : pointeeOf(runtime, address);
    if (pointee === undefined) continue;
    if (pointee === "dangling") {
      const because = `${formatAddress(address)}, an address of this device that no live buffer holds`;
      say("use-after-free", because, "Keep the buffer for as long as its address is in use.");
      return "refused";
    }
    const { rest, isWhole } = pointee;
    const isDeclared = declared.some((span) => sharedBytes(span, rest) > 0);
    if (rest.block instanceof Arena && !rest.block.freed) {
      const because = `an address in the arena ${quote(rest.name)}, and none of its leases is declared`;
      if (!isDeclared) say("unknown-pointer", because, "Name the leases that it touches in reads or writes.");
    } else if (rest.block instanceof Arena) {
      // A freed arena's memory lasts until its last lease is freed, so a declared lease keeps the address valid.
      if (declared.some(({ memory }) => memory === rest.memory)) continue;
      say("use-after-free", `the address of the freed arena ${quote(rest.name)}`, "Free it after the launch.");
      return "refused";
    } else {
      // A buffer with undefined bytes is taken to be an output, or to be read only in part.
      const isRead = isWhole && !isDeclared && rest.load().state !== "undefined";
      reads.push(isRead ? rest : rest.part(0, 0));
      if (!isDeclared && rest.bytes > 0) mayWrite.push(rest);
    }
  }
  return reads.length > 0 ? { reads, mayWrite } : undefined;
}
