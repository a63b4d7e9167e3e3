import { roundedRequest } from "../extents/rounding.js";
import { type Block, type Command, PlacedBlock } from "../simulator/index.js";
import type { TimelineArena, TimelineLease } from "./timeline.js";

const NOT_YET = Infinity;

type Lease = TimelineLease & { toStep: number };
type Heap = Omit<TimelineArena, "leases"> & { toStep: number; leases: Lease[] };

/** Notes how memory is divided up: an arena into leases, a buffer (the parent) into blocks, and addresses into mappings. */
export class HeapRecorder {
  /** The key is the memory of an arena or of a range of addresses, or the buffer that blocks are placed in. */
  private readonly heaps = new Map<object, Heap>();
  private readonly leases = new Map<object, Lease>();
  /** The blocks that each parent has had. */
  private readonly tenants = new Map<Block, Block[]>();

  note(command: Command, step: number): void {
    const open = (key: object, { name, bytes }: Block, kind: Heap["kind"]): void =>
      void this.heaps.set(key, { name, bytes, kind, fromStep: step, toStep: NOT_YET, leases: [] });
    const take = (heap: object, key: object, name: string, offset: number, bytes: number): void => {
      const lease = { name, offset, bytes, fromStep: step, toStep: NOT_YET };
      this.heaps.get(heap)!.leases.push(lease);
      this.leases.set(key, lease);
    };
    const { kind, subject, releases } = command;
    if (releases) this.close(releases, step);
    if (kind === "arena" || kind === "addresses") open(subject.memory, subject, kind === "arena" ? undefined : kind);
    else if (kind === "reserve") {
      for (const each of subject)
        take(each.memory, each, each.name, each.offset, roundedRequest(each.bytes, each.arena!.extents.align));
    } else if (kind === "map")
      take(subject.addresses.memory, subject, subject.pages.name, subject.start, subject.pages.bytes);
    else if (kind === "unmap") for (const mapping of subject) this.end(mapping, step);
    else if (kind === "free") this.noteFree(subject, step);
    else if (kind === "block" && subject.bytes > 0) {
      const { parent, name, offset, bytes } = subject;
      if (!this.heaps.has(parent)) open(parent, parent, "parent");
      if (!this.tenants.get(parent)?.push(subject)) this.tenants.set(parent, [subject]);
      take(parent, subject, name, offset - parent.offset, bytes);
    }
  }

  /** Ends a lease, block or mapping, if it is live. */
  end(key: object, step: number): void {
    const lease = this.leases.get(key);
    if (lease) lease.toStep = step;
    this.leases.delete(key);
  }

  all(steps: number): TimelineArena[] {
    const ended = <Life extends Lease | Heap>(life: Life): Life => ({ ...life, toStep: Math.min(life.toStep, steps) });
    return Array.from(this.heaps.values(), (heap) => ended({ ...heap, leases: heap.leases.map(ended) }));
  }

  private close(key: object, step: number): void {
    const heap = this.heaps.get(key);
    if (heap) heap.toStep = Math.min(heap.toStep, step);
  }

  private noteFree(block: Block, step: number): void {
    if (block instanceof PlacedBlock) this.end(block, step);
    this.close(block, step);
    for (const tenant of this.tenants.get(block) ?? []) this.noteFree(tenant, step);
    this.tenants.delete(block);
  }
}
