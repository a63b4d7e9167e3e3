// Loans: scopes (see scopes.ts) whose work is done by another thread.
import type { Dtype } from "../../core/dtypes/dtypes.js";
import { Fault, type FindingKind, findingOf } from "../../core/simulator/index.js";
import { describeValue, InputError, quote, requireChoice, requireFunction } from "../../core/support/index.js";
import type { MemoryMapper, NativePlace } from "../backend.js";
import { FindingError } from "../errors.js";
import type { Runtime } from "../session/runtime.js";
import { scoped } from "../session/scoped.js";
import type { TypedTarget } from "./access.js";
import { detach, requireUnchanged, type StoredArray, storedArrayOf } from "./scope-arrays.js";
import { Scope, type ScopeMode } from "./scopes.js";

// Indices into a loan's `shared` array. USERS counts the active borrowers, and gets the bit ENDED when the loan ends.
const USERS = 0;
const WRITTEN = 1;
const ENDED = 1 << 30;

/** What `buffer.lend` passes to its function. Post it to a worker, which passes it to `borrow`. */
export interface Loan<Type extends Dtype = Dtype> {
  readonly name: string;
  readonly dtype: Type;
  readonly byteLength: number;
  readonly mode: ScopeMode;
  /** @internal */
  readonly line: number;
  /** @internal */
  readonly shared: Int32Array;
  /** @internal */
  readonly memory: NativePlace | Uint8Array;
}

function placeOf({ name, mode, line }: Loan) {
  return { op: mode === "read" ? ({ op: "read", from: name } as const) : ({ op: "write", to: name } as const), line };
}

export function lend<Result>(
  runtime: Runtime,
  buffer: TypedTarget,
  mode: ScopeMode,
  body: (loan: never) => Result,
): Result {
  requireChoice("A loan's mode", mode, ["read", "write", "update"]);
  requireFunction("What lend takes", body);
  if (typeof SharedArrayBuffer === "undefined") {
    throw new InputError("Lending needs SharedArrayBuffer, which a page has only if it is cross-origin isolated.");
  }
  const { session } = runtime;
  const { target, dtype } = buffer;
  const scope = runtime.session.during("lend", () => new Scope(runtime, target, mode));
  const shared = new Int32Array(new SharedArrayBuffer(8));
  const { line } = session;
  let copy: Uint8Array | undefined;
  const run = (): Result => {
    if (!scope.place) scope.load((copy = new Uint8Array(new SharedArrayBuffer(target.bytes))));
    const memory = scope.place ?? copy!;
    return body({
      name: target.name,
      dtype,
      byteLength: target.bytes,
      mode,
      line,
      shared,
      memory,
    } satisfies Loan as never);
  };
  return scoped(run, (succeeded) => {
    if (Atomics.or(shared, USERS, ENDED) === 0) {
      return scope.end(copy, succeeded && (mode !== "write" || Atomics.load(shared, WRITTEN) === 1));
    }
    scope.end(copy, succeeded, () => Atomics.load(shared, USERS) === ENDED);
  });
}

function refusal(loan: Loan, kind: FindingKind, when: string, fix: string): FindingError {
  return new FindingError(findingOf(new Fault(kind, `${quote(loan.name)} is borrowed ${when}`, fix), placeOf(loan)));
}

function mapLoan(mapper: MemoryMapper, loan: Loan): ArrayBuffer {
  try {
    return mapper.map(loan.memory as NativePlace, loan.byteLength);
  } catch (error) {
    // The addon throws a TypeError for a stale handle. Only closing the device releases memory that is on loan.
    if (!(error instanceof TypeError)) throw error;
    throw refusal(loan, "use-after-free", "after its device closed", "Close the device when the worker is done.");
  }
}

function enter(loan: Loan): void {
  for (;;) {
    const users = Atomics.load(loan.shared, USERS);
    if (users & ENDED) {
      throw refusal(
        loan,
        "use-after-free",
        "after its loan ended",
        "Keep lend's function waiting until the worker is done.",
      );
    }
    if (users > 0 && loan.mode !== "read") {
      throw refusal(loan, "race", "by two writers at once", "Lend each worker a view of its own.");
    }
    if (Atomics.compareExchange(loan.shared, USERS, users, users + 1) === users) return;
  }
}

export function borrowThrough<Type extends Dtype, Result>(
  openMapper: () => MemoryMapper,
  loan: Loan<Type>,
  body: (array: StoredArray<Type>) => Result,
): Result {
  if (!ArrayBuffer.isView(loan?.shared)) throw new InputError(`Expected what lend gave, not ${describeValue(loan)}.`);
  requireFunction("What borrow takes", body);
  const { memory, shared, byteLength } = loan;
  const copy = ArrayBuffer.isView(memory) ? memory : undefined;
  const mapper = copy ? undefined : openMapper();
  let buffer: ArrayBuffer | undefined;
  enter(loan);
  const run = (): Result => {
    // A SharedArrayBuffer cannot be detached afterwards, so the borrower gets a copy in a plain one.
    buffer = mapper ? mapLoan(mapper, loan) : new Uint8Array(copy!).buffer;
    return body(storedArrayOf(buffer, loan.dtype));
  };
  return scoped(run, (succeeded) => {
    const isIntact = buffer?.byteLength === byteLength;
    if (buffer && mapper) mapper.unmap(buffer);
    const bytes = buffer && !mapper ? detach(buffer) : undefined;
    if (bytes && loan.mode !== "read") copy!.set(bytes);
    Atomics.store(shared, WRITTEN, Number(succeeded && isIntact));
    Atomics.sub(shared, USERS, 1);
    if (bytes && loan.mode === "read" && succeeded) requireUnchanged(copy!, bytes, loan.name);
  });
}

/** Runs `body` on the memory that another thread has lent. The array is detached when `body` is done. */
export function borrow<Type extends Dtype, Result>(
  loan: Loan<Type>,
  body: (array: StoredArray<Type>) => Result,
): Result {
  const refuse = (): never => {
    throw new InputError(`This loan is a GPU's memory. Import borrow from "memtwin/native", which takes both kinds.`);
  };
  return borrowThrough(refuse, loan, body);
}
