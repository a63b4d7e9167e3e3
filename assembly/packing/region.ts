import { LINE_BYTES, takeLines } from "../memory/bump";

/** An array in a region. It does not know its length. */
@unmanaged
export class Column<T> {
  @inline @operator("[]") get(index: i32): T {
    return load<T>(changetype<usize>(this) + ((<usize>index) << alignof<T>()));
  }

  @inline @operator("[]=") set(index: i32, value: T): void {
    store<T>(changetype<usize>(this) + ((<usize>index) << alignof<T>()), value);
  }

  @inline copyFrom(source: Column<T>, length: i32): void {
    memory.copy(changetype<usize>(this), changetype<usize>(source), (<usize>length) << alignof<T>());
  }

  @inline fill(value: T, from: i32, to: i32): void {
    for (let index = from; index < to; index++) this[index] = value;
  }
}

/** Regions that were given back, in one list for each power of two of lines. */
const spareRegions = memory.data(32 * 4);

/**
 * All the memory of one packer. It is taken at the start, so that no later step can run out, and given back at once.
 *
 *   0           4           8      12    64
 *   ┌───────────┬───────────┬──────┬─────┬── … what it has handed out ──┬── … room
 *   │ sizeClass │ nextSpare │ next │     │                              │
 *   └───────────┴───────────┴──────┴─────┴──────────────────────────────┴──
 */
@unmanaged
export class Region {
  sizeClass: u32;
  nextSpare: u32;
  next: u32;

  /** The address of a region with room for `bytes`, or 0 if memory cannot grow. */
  static take(bytes: u32): u32 {
    const sizeClass = 32 - clz(bytes / LINE_BYTES + 1);
    let address = load<u32>(spareRegions + sizeClass * 4);
    if (address) store<u32>(spareRegions + sizeClass * 4, changetype<Region>(address).nextSpare);
    else address = takeLines(1 << sizeClass);
    if (address) {
      changetype<Region>(address).sizeClass = sizeClass;
      changetype<Region>(address).next = address + LINE_BYTES;
    }
    return address;
  }

  giveBack(): void {
    this.nextSpare = load<u32>(spareRegions + this.sizeClass * 4);
    store<u32>(spareRegions + this.sizeClass * 4, changetype<u32>(this));
  }

  /** An object whose fields are all 0. */
  @inline record<T>(): T {
    return changetype<T>(this.zeroed(<u32>offsetof<T>()));
  }

  @inline column<T>(length: i32): Column<T> {
    return changetype<Column<T>>(this.zeroed((<u32>length) << alignof<T>()));
  }

  /** The address of uninitialized bytes. Pages that are never touched cost nothing. */
  room(bytes: u32): u32 {
    const address = this.next;
    this.next += (bytes + 15) & ~15;
    // The region was sized for all that a packer takes. To pass its end would overwrite another's memory.
    if (this.next - changetype<u32>(this) > LINE_BYTES << this.sizeClass) unreachable();
    return address;
  }

  private zeroed(bytes: u32): u32 {
    const address = this.room(bytes);
    memory.fill(address, 0, bytes);
    return address;
  }
}
