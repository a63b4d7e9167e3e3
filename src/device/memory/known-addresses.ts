// What a Device remembers of addresses, beside the simulator's registry of its own live memory.
import { Owners } from "../../core/registry/owners.js";
import type { Block, Span } from "../../core/simulator/index.js";

const SPACE = 1n;
/** The table of given addresses is trimmed to this many. Older ones can then be found only through the registry. */
const MOST_GIVEN = 2 ** 16;

/** A group of overlapping wrappers. They share one registry entry, since the registry refuses overlapping ranges. */
interface Cluster {
  readonly start: bigint;
  readonly end: bigint;
  readonly wrappers: Set<Block>;
}

/** The live wrappers of other code's memory. */
export class Wrappers {
  private readonly clusters = new Owners<Cluster>();
  private readonly addresses = new WeakMap<Block, bigint>();

  addressOf(wrapper: Block): bigint | undefined {
    return this.addresses.get(wrapper);
  }

  add(wrapper: Block, address: bigint): void {
    let [start, end, wrappers] = [address, address + BigInt(wrapper.bytes), new Set([wrapper])];
    for (let old; (old = this.clusters.find(SPACE, address, wrapper.bytes));) {
      this.clusters.remove(old);
      if (old.start < start) start = old.start;
      if (old.end > end) end = old.end;
      const [fewer, more] = [wrappers, old.wrappers].sort((one, other) => one.size - other.size);
      for (const each of fewer) more.add(each);
      wrappers = more;
    }
    this.clusters.add({ start, end, wrappers }, SPACE, start, Number(end - start));
    this.addresses.set(wrapper, address);
  }

  remove(wrapper: Block): void {
    const address = this.addresses.get(wrapper);
    const cluster = address === undefined ? undefined : this.clusters.find(SPACE, address, 1);
    if (cluster?.wrappers.delete(wrapper) && cluster.wrappers.size === 0) this.clusters.remove(cluster);
  }

  /** The wrappers that share a byte with the range. The range must lie inside one wrapper, or be one byte long. */
  *over(address: bigint, bytes: number): Generator<Block> {
    for (const wrapper of this.clusters.find(SPACE, address, bytes)?.wrappers ?? []) {
      const start = this.addresses.get(wrapper)!;
      if (start < address + BigInt(bytes) && address < start + BigInt(wrapper.bytes)) yield wrapper;
    }
  }

  dispose(): void {
    this.clusters.dispose();
  }
}

/** Remembers which buffers gave each address out. Only this tells a pool from its first page, at the same address. */
export class GivenAddresses {
  private readonly givers = new Map<bigint, readonly Span[]>();
  private readonly blocks = new WeakSet<Block>();

  /** Whether the block has given out any address, from which a program could compute the rest. */
  hasGiven(block: Block): boolean {
    return this.blocks.has(block);
  }

  /** `from` is the whole buffer if the address is its start, and otherwise an empty span at the address. */
  add(address: bigint, from: Span): void {
    this.blocks.add(from.block);
    const isOther = ({ block, bytes }: Span): boolean => !block.freed && (block !== from.block || bytes !== from.bytes);
    const givers = [from, ...this.at(address).filter(isOther)];
    this.givers.set(address, givers.sort((one, other) => other.block.bytes - one.block.bytes).slice(0, 2));
    if (this.givers.size < 2 * MOST_GIVEN) return;
    for (const oldest of [...this.givers.keys()].slice(0, MOST_GIVEN)) this.givers.delete(oldest);
  }

  /** Up to two spans that gave this address out, the larger block's first. */
  at(address: bigint): readonly Span[] {
    return this.givers.get(address) ?? [];
  }
}
