const EMPTY = -1;

/** From addresses to ids. A `Map` would box every address, since they are past 2^31. */
export class AddressTable {
  size = 0;
  private addresses = new Float64Array(1024);
  private ids = new Int32Array(1024).fill(EMPTY);
  private shift = 32 - 10;

  private home(address: number): number {
    return Math.imul((address | 0) ^ Math.imul((address / 2 ** 32) | 0, 0x85ebca6b), 0x9e3779b1) >>> this.shift;
  }

  private slotOf(address: number): number {
    const { addresses, ids } = this;
    let slot = this.home(address);
    while (ids[slot] !== EMPTY && addresses[slot] !== address) slot = (slot + 1) & (ids.length - 1);
    return slot;
  }

  /** -1 if the address is not there. */
  get(address: number): number {
    return this.ids[this.slotOf(address)];
  }

  /** Gives the id that the address had before, or -1. */
  set(address: number, id: number): number {
    const slot = this.slotOf(address);
    const before = this.ids[slot];
    this.addresses[slot] = address;
    this.ids[slot] = id;
    if (before === EMPTY && 4 * ++this.size > this.ids.length) this.grow();
    return before;
  }

  /** Gives the id that the address had, or -1. */
  take(address: number): number {
    const { addresses, ids } = this;
    const mask = ids.length - 1;
    let gap = this.slotOf(address);
    const id = ids[gap];
    if (id === EMPTY) return id;
    // Entries that had probed past the gap move back into it, so that no search stops short.
    for (let slot = (gap + 1) & mask; ids[slot] !== EMPTY; slot = (slot + 1) & mask) {
      if (((slot - this.home(addresses[slot])) & mask) < ((slot - gap) & mask)) continue;
      addresses[gap] = addresses[slot];
      ids[gap] = ids[slot];
      gap = slot;
    }
    ids[gap] = EMPTY;
    this.size--;
    return id;
  }

  values(): Int32Array {
    return this.ids.filter((id) => id !== EMPTY);
  }

  private grow(): void {
    const { addresses, ids } = this;
    this.addresses = new Float64Array(2 * ids.length);
    this.ids = new Int32Array(2 * ids.length).fill(EMPTY);
    this.shift--;
    this.size = 0;
    ids.forEach((id, slot) => id === EMPTY || this.set(addresses[slot], id));
  }
}
