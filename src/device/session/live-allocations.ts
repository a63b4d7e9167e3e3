import type { Allocation } from "../memory/allocation.js";

/** The allocations that are not freed. A `Set` would rebuild its table every few leases. */
export class LiveAllocations {
  private readonly slots: Allocation[] = [];
  private size = 0;

  add(allocation: Allocation): void {
    this.slots[(allocation.liveSlot = this.size++)] = allocation;
  }

  /** Says whether it was live. */
  delete(allocation: Allocation): boolean {
    const { slots } = this;
    if (allocation.liveSlot < 0) return false;
    const last = slots[--this.size];
    slots[(last.liveSlot = allocation.liveSlot)] = last;
    allocation.liveSlot = -1;
    // Shortening the list would make the next `add` grow it again.
    (slots as unknown[])[this.size] = undefined;
    return true;
  }

  /** In no order. */
  list(): Allocation[] {
    return this.slots.slice(0, this.size);
  }

  clear(): void {
    for (const allocation of this.list()) this.delete(allocation);
  }
}
