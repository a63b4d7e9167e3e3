import type { MemoryMapper } from "../../device/backend.js";
import { borrowThrough, type Loan } from "../../device/memory/loans.js";
import type { StoredArray } from "../../device/memory/scope-arrays.js";
import type { Dtype } from "../../core/dtypes/dtypes.js";
import { loadAddon } from "../addon/load.js";
import type { NativeMemory } from "../addon/types.js";

export function openMapper(): MemoryMapper {
  const addon = loadAddon();
  return {
    map: ({ handle, offset }, bytes) => addon.wrap(handle as NativeMemory, offset, bytes),
    unmap: (buffer) => addon.detach(buffer),
  };
}

/**
 * Runs `body` on the memory that another thread has lent, from a GPU or from the simulator. A GPU's is reached with no
 * copy. The array is detached when `body` is done.
 */
export function borrow<Type extends Dtype, Result>(
  loan: Loan<Type>,
  body: (array: StoredArray<Type>) => Result,
): Result {
  return borrowThrough(openMapper, loan, body);
}
