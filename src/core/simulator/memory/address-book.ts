import { Owners } from "../../registry/owners.js";
import type { Stamp } from "../../registry/registry.js";
import { Arena, type Block, type Memory } from "./blocks.js";

// The registry's contexts: the addresses that a back end gave, and those that the book makes up.
const REAL = 1n;
const MADE_UP = 2n;

/**
 * Finds the owner of an address, and makes the stamps that tell whether memory has been freed. A plan has no addresses,
 * so a block gets a made-up one when it is first stamped.
 */
export class AddressBook {
  private readonly placed = new Owners<Block>();
  private readonly bases = new Map<Memory, { address: bigint; owner: Block }>();
  private readonly stamped = new Owners<Block>();
  private readonly madeUp = new WeakMap<Block, bigint>();
  private lastMadeUp = 0n;
  /** The leases of all arenas, by offset. Built at the first look-up of an address in an arena. */
  private leases: Owners<Block> | undefined;

  constructor(private readonly liveBlocks: () => Iterable<Block>) {}

  baseOf(memory: Memory): bigint | undefined {
    return this.bases.get(memory)?.address;
  }

  /** Notes where an allocation or arena lies. What lay there before is gone. */
  place(owner: Block, address: bigint): void {
    for (let old; (old = this.placed.find(REAL, address, owner.bytes));) this.placed.remove(old);
    this.placed.add(owner, REAL, address, owner.bytes);
    this.bases.set(owner.memory, { address, owner });
  }

  /** The first allocation or lease that holds any of these bytes, or else the arena that does. */
  ownerOf(address: bigint, bytes: number): Block | undefined {
    const owner = this.placed.find(REAL, address, bytes);
    if (!(owner instanceof Arena)) return owner;
    if (!this.leases) {
      this.leases = new Owners();
      for (const block of this.liveBlocks()) this.noteLease(block);
    }
    const offset = Number(address - this.baseOf(owner.memory)!);
    const start = Math.max(offset, 0);
    return this.leases.find(BigInt(owner.memory.id + 1), BigInt(start + 1), bytes + offset - start) ?? owner;
  }

  /** A stamp that is current until one of these live blocks is freed. */
  stamp(blocks: Iterable<Block>): Stamp {
    const pointers = Array.from(blocks, (block) => {
      if (!this.stamped.has(block)) {
        this.madeUp.set(block, ++this.lastMadeUp);
        this.stamped.add(block, MADE_UP, this.lastMadeUp, 1);
      }
      return this.madeUp.get(block)!;
    });
    return this.stamped.stamp(MADE_UP, pointers);
  }

  /** The registry takes no zero, so contexts and offsets count from 1. */
  noteLease(block: Block): void {
    if (!this.leases || !block.arena || block.bytes === 0) return;
    this.leases.add(block, BigInt(block.memory.id + 1), BigInt(block.offset + 1), block.bytes);
  }

  noteFree(block: Block): void {
    this.stamped.remove(block);
    this.leases?.remove(block);
  }

  /** An arena's addresses last until its last lease is freed. */
  noteRelease(memory: Memory): void {
    const base = this.bases.get(memory);
    if (base) this.placed.remove(base.owner);
    this.bases.delete(memory);
  }

  dispose(): void {
    for (const owners of [this.placed, this.stamped, this.leases]) owners?.dispose();
  }
}
