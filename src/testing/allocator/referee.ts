import { count, describeValue, InputError, messageOf, printable } from "../../core/support/index.js";
import { changeBetween, checkConservation, type Figures, figuresOf } from "./conservation.js";
import { HeapModel, type ModelBlock, roundUp, spanOf } from "./heap-model.js";
import type { Contract } from "./options.js";
import { checkPlacement, checkRefusal } from "./policy.js";
import type { Task } from "./task.js";
import { type AllocatorOp, type AsyncAllocator, type MakeAllocator, Violation } from "./types.js";

interface Lease {
  readonly handle: unknown;
  readonly requestedBytes: number;
  readonly block: ModelBlock;
}

/** Runs the user's code, and turns what it throws into a verdict. */
function* call(what: string, action: () => unknown, advice = ""): Task<unknown> {
  try {
    return yield action();
  } catch (error) {
    if (error instanceof Violation) throw error;
    const name = error instanceof Error ? `${error.name}: ` : "";
    throw new Violation("exception", `${what} threw ${printable(name + messageOf(error))}${advice}`, { cause: error });
  }
}

const isRefusal = (answer: unknown): boolean => answer === null || answer === undefined;

function wholeNumber(value: unknown, what: string): number {
  const number = typeof value === "bigint" ? Number(value) : value;
  if (Number.isInteger(number)) return number as number;
  const advice = value === false ? " To refuse a request, return null." : "";
  throw new Violation("bounds", `${what} is ${describeValue(value)}, which is no whole number.${advice}`);
}

/** Makes the calls on one allocator, and throws a `Violation` at the first answer that breaks its contract. */
export class Referee {
  readonly heap: HeapModel;
  /** Oldest first. */
  readonly leases = new Map<string, Lease>();
  /** The calls so far. One that has not answered yet has no offset. */
  readonly ops: AllocatorOp[] = [];
  allocator: AsyncAllocator<unknown> | undefined;
  private requestedBytes = 0;
  private startFigures: Figures | undefined;
  private figures: Figures = {};

  constructor(
    capacity: number,
    readonly contract: Contract,
  ) {
    this.heap = new HeapModel(capacity);
  }

  *open(make: MakeAllocator): Task<void> {
    const { capacity } = this.heap;
    const advice = "\nIf it cannot take every capacity, set capacity, minCapacity or maxCapacity.";
    const made = yield* call(`make(${capacity})`, () => make(capacity, this.contract.align), advice);
    const allocator = made as AsyncAllocator<unknown> | undefined;
    if (typeof allocator?.allocate !== "function" || typeof allocator.free !== "function") {
      throw new InputError("make must return an object with the methods allocate(bytes) and free(block).");
    }
    this.allocator = allocator;
    yield* this.audit();
  }

  *close(): Task<void> {
    if (this.allocator?.dispose) yield* call("dispose()", () => this.allocator!.dispose!());
  }

  /** Whether it was granted. */
  *allocate(id: string, bytes: number): Task<boolean> {
    const index = this.ops.push({ op: "allocate", id, bytes }) - 1;
    const handle = yield* call(`allocate(${bytes})`, () => this.allocator!.allocate(bytes));
    const offset = isRefusal(handle) ? null : yield* this.offsetOf(id, handle);
    this.ops[index] = { op: "allocate", id, bytes, offset };
    if (offset === null) this.checkRefused([bytes]);
    else yield* this.accept(id, handle, offset, bytes);
    yield* this.audit();
    return offset !== null;
  }

  /** Asks until it is refused, or more than the heap is given out. Nothing is checked, so no call may follow. */
  *countGrants(bytes: number): Task<number> {
    let granted = 0;
    while (this.requestedBytes + granted * bytes <= this.heap.capacity) {
      const handle = yield* call(`allocate(${bytes})`, () => this.allocator!.allocate(bytes));
      if (isRefusal(handle)) return granted;
      granted++;
    }
    const gives = `It grants ${count(this.leases.size + granted, "block")} of ${count(bytes, "byte")} at once`;
    throw new Violation("bounds", `${gives}, which is more than the heap holds.`);
  }

  *reserve(ids: readonly string[], bytes: readonly number[]): Task<void> {
    const index = this.ops.push({ op: "reserve", ids, bytes }) - 1;
    const answer = yield* call(`reserve([${bytes.join(", ")}])`, () => this.allocator!.reserve!([...bytes]));
    if (isRefusal(answer)) {
      this.ops[index] = { op: "reserve", ids, bytes, offsets: null };
      this.checkRefused(bytes);
      return yield* this.audit(true);
    }
    const handles = Array.from(answer as ArrayLike<unknown>).filter((each) => !isRefusal(each));
    if (handles.length !== ids.length) {
      const answered = `A batch of ${ids.length} was answered with ${count(handles.length, "block")}`;
      throw new Violation("atomic-batch", `${answered}. It must get all of them, or null.`);
    }
    const offsets: number[] = [];
    for (const [at, id] of ids.entries()) offsets.push(yield* this.offsetOf(id, handles[at]));
    this.ops[index] = { op: "reserve", ids, bytes, offsets };
    for (const [at, id] of ids.entries()) yield* this.accept(id, handles[at], offsets[at], bytes[at]);
    yield* this.audit();
  }

  *free(id: string): Task<void> {
    const { handle, requestedBytes, block } = this.leases.get(id)!;
    this.ops.push({ op: "free", id });
    yield* call(`free(${id})`, () => this.allocator!.free(handle, requestedBytes));
    this.leases.delete(id);
    this.heap.remove(block);
    this.requestedBytes -= requestedBytes;
    yield* this.audit();
  }

  private *offsetOf(id: string, handle: unknown): Task<number> {
    const what = `The offset of ${id}`;
    if (this.allocator!.offset) return wholeNumber(yield* call(what, () => this.allocator!.offset!(handle)), what);
    if (typeof handle !== "object") return wholeNumber(handle, what);
    if ("offset" in handle!) return wholeNumber(handle.offset, what);
    throw new InputError(
      "A block must be an offset or have an `offset` field, unless there is an offset(block) method.",
    );
  }

  private *accept(id: string, handle: unknown, offset: number, requestedBytes: number): Task<void> {
    const { align, policy } = this.contract;
    const roundedBytes = roundUp(requestedBytes, align);
    const what = `The size of ${id}`;
    const size = this.allocator!.size && wholeNumber(yield* call(what, () => this.allocator!.size!(handle)), what);
    const block = { id, offset, bytes: Math.max(roundedBytes, size ?? 0) };
    const fail = (check: "bounds" | "alignment" | "overlap", complaint: string): never => {
      throw new Violation(check, `${id} (${spanOf(block)}) ${complaint}`, { block });
    };

    if (size !== undefined && size < requestedBytes) fail("bounds", `has a size of ${size}, less than was asked for.`);
    if (offset === -1) fail("bounds", "starts before the heap. To refuse a request, return null.");
    if (offset % align !== 0) fail("alignment", `does not start on a multiple of ${align}.`);
    if (offset < 0 || offset + block.bytes > this.heap.capacity) {
      fail("bounds", `does not lie inside the heap (0..${this.heap.capacity}).`);
    }
    const other = this.heap.overlapping(block);
    if (other) fail("overlap", `overlaps ${other.id} (${spanOf(other)}), which is still live.`);
    if (policy) checkPlacement(policy, this.heap.holes(), roundedBytes, block);

    this.heap.add(block);
    this.leases.set(id, { handle, requestedBytes, block });
    this.requestedBytes += requestedBytes;
  }

  private checkRefused(sizes: readonly number[]): void {
    const { align, policy } = this.contract;
    if (!policy) return;
    const rounded = sizes.map((bytes) => roundUp(bytes, align));
    checkRefusal(policy, this.heap.holes(), rounded);
  }

  private *audit(afterRefusedBatch = false): Task<void> {
    if (!this.allocator!.statistics) return;
    const before = this.figures;
    this.figures = figuresOf(yield* call("statistics()", () => this.allocator!.statistics!()));
    this.startFigures ??= this.figures;

    // An allocator that merges lazily may do so when it is short of room, so the largest extent is left out.
    const change = afterRefusedBatch && changeBetween(before, this.figures, ["leasedBytes", "freeBytes"]);
    if (change) throw new Violation("atomic-batch", `The batch was refused, but ${change}.`);
    const { policy, recovery } = this.contract;
    checkConservation(this.startFigures, this.figures, this.heap, this.requestedBytes, policy !== undefined);
    if (this.leases.size > 0) return;
    const drift = changeBetween(this.startFigures, this.figures, recovery ? ["leasedBytes", "freeBytes"] : []);
    if (drift) throw new Violation("conservation", `Every block is freed, but since the start ${drift}.`);
  }
}
