import { aboutToUseHeap } from "../../../core/support/index.js";

const ENTRY_BYTES = 64;

/** Numbers each pair of an owner, such as a stack, and a size. Blocks with one number are of one kind. */
export class Kinds {
  count = 0;
  private readonly byOwner = new Map<number, Map<number, number>>();

  of(owners: Int32Array, sizes: Float64Array): Int32Array {
    return owners.map((owner, id) => {
      let bySize = this.byOwner.get(owner);
      if (!bySize) this.byOwner.set(owner, (bySize = new Map<number, number>()));
      const kind = bySize.get(sizes[id]);
      if (kind !== undefined) return kind;
      aboutToUseHeap(ENTRY_BYTES);
      bySize.set(sizes[id], this.count);
      return this.count++;
    });
  }
}
