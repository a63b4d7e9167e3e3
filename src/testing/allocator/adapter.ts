import type { AllocatorDriver, AllocatorFeature, AllocatorRequest } from "../../core/allocators/allocator.js";
import { type AsyncDeviceAllocator, FEATURES, type MakeAllocator } from "../../core/allocators/allocator.js";
import { describeValue, InputError, isPromise, messageOf, printable, requireChoice } from "../../core/support/index.js";
import type { Contract } from "./options.js";
import type { Task } from "./task.js";
import { Violation } from "./types.js";

/** What an allocator supports, worked out from its methods and its `supports` list. */
export interface Traits extends Readonly<Record<AllocatorFeature, boolean>> {
  /** Whether `supports` lists no feature. */
  readonly isPlain: boolean;
  readonly batches: boolean;
  readonly statistics: boolean;
  readonly recordStream: boolean;
  readonly trim: boolean;
  /** Whether a freed block may be held back from the next request, for its stream or with its segment. */
  readonly caches: boolean;
  /** Methods that the allocator has but that are never called, because their feature is missing from `supports`. */
  readonly unused: readonly string[];
}

type Subject = AsyncDeviceAllocator<unknown>;

/** Runs the user's code, and turns anything that it throws into a `Violation`. */
function* call(what: () => string, action: () => unknown, advice = ""): Task<unknown> {
  try {
    const answer = action();
    // Yield only for a promise, since a yield has to pass through every calling generator.
    return isPromise(answer) ? yield answer : answer;
  } catch (error) {
    if (error instanceof Violation) throw error;
    const name = error instanceof Error ? `${error.name}: ` : "";
    const thrown = printable(name + messageOf(error));
    throw new Violation("exception", `${what()} threw ${thrown}${advice}`, { cause: error });
  }
}

export const isRefusal = (answer: unknown): boolean => answer === null || answer === undefined;

function wholeNumber(value: unknown, what: () => string): number {
  const number = typeof value === "bigint" ? Number(value) : value;
  if (Number.isInteger(number)) return number as number;
  const advice = value === false ? " To refuse a request, return null." : "";
  throw new Violation("bounds", `${what()} is ${describeValue(value)}, which is no whole number.${advice}`);
}

function traitsOf(subject: Subject): Traits {
  // A plain allocator may have an unrelated `supports` member, so complain only if it holds a feature's name.
  const others: unknown[] = subject.supports instanceof Set ? [...subject.supports] : [subject.supports];
  if (FEATURES.some((feature) => others.includes(feature)))
    throw new InputError("supports must be a list of features.");
  const features = Array.isArray(subject.supports) ? subject.supports : [];
  for (const feature of features) requireChoice("Each feature in supports", feature, FEATURES);
  const [streams, segments, align, counts] = FEATURES.map((feature) => features.includes(feature));
  if (segments && !subject.connect) throw new InputError(`An allocator with "segments" needs connect(driver).`);
  if (counts && !subject.retain) throw new InputError(`An allocator with "counts" needs retain(block).`);
  const caches = streams || segments;
  const isCalled = { connect: caches, recordStream: streams, retain: counts };
  return {
    ...{ streams, segments, align, counts, caches },
    isPlain: features.length === 0,
    batches: Boolean(subject.reserve),
    statistics: Boolean(subject.statistics),
    recordStream: streams && Boolean(subject.recordStream),
    trim: Array.isArray(subject.supports) && Boolean(subject.trim),
    unused: (["connect", "recordStream", "retain"] as const).filter((method) => subject[method] && !isCalled[method]),
  };
}

/** Calls one allocator's methods, and reads their answers. */
export class Adapter {
  readonly traits: Traits;

  private constructor(private readonly subject: Subject) {
    this.traits = traitsOf(subject);
  }

  static *open(make: MakeAllocator, capacity: number, { align, spell }: Contract): Task<Adapter> {
    const advice = `\nIf it cannot take every capacity, set ${spell("capacity")}, ${spell("minCapacity")} or ${spell("maxCapacity")}.`;
    const made = yield* call(
      () => `make(${capacity})`,
      () => make(capacity, align),
      advice,
    );
    const subject = made as Subject | undefined;
    try {
      if (typeof subject?.allocate === "function" && typeof subject.free === "function") return new Adapter(subject);
      throw new InputError("make must return an object with the methods allocate(bytes) and free(block).");
    } catch (error) {
      if (typeof subject?.dispose === "function") yield subject.dispose();
      throw error;
    }
  }

  /** Calls a method that takes no block, if the allocator has it. */
  *tell(method: "connect" | "trim" | "statistics" | "dispose", ...driver: AllocatorDriver[]): Task<unknown> {
    if (!this.subject[method]) return undefined;
    return yield* this.invoke(method, driver, () => "");
  }

  allocate(bytes: number, request: AllocatorRequest): Task<unknown> {
    return this.invoke("allocate", this.withRequest([bytes], request), () => String(bytes));
  }

  reserve(sizes: readonly number[], request: AllocatorRequest): Task<unknown> {
    return this.invoke("reserve", this.withRequest([[...sizes]], request), () => `[${sizes.join(", ")}]`);
  }

  free(id: string, handle: unknown, bytes: number, request: AllocatorRequest): Task<unknown> {
    return this.invoke("free", this.withRequest([handle, bytes], request), () => id);
  }

  recordStream(id: string, handle: unknown, stream: number): Task<unknown> {
    return this.invoke("recordStream", [handle, stream], () => `${id}, ${stream}`);
  }

  retain(id: string, handle: unknown): Task<unknown> {
    return this.invoke("retain", [handle], () => id);
  }

  *offsetOf(id: string, handle: unknown): Task<number> {
    const what = (): string => `The offset of ${id}`;
    if (this.subject.offset) return wholeNumber(yield* call(what, () => this.subject.offset!(handle)), what);
    if (typeof handle !== "object") return wholeNumber(handle, what);
    if ("offset" in handle!) return wholeNumber(handle.offset, what);
    throw new InputError(
      "A block must be an offset or have an `offset` field, unless there is an offset(block) method.",
    );
  }

  *sizeOf(id: string, handle: unknown): Task<number | undefined> {
    const what = (): string => `The size of ${id}`;
    return this.subject.size ? wholeNumber(yield* call(what, () => this.subject.size!(handle)), what) : undefined;
  }

  /** A plain allocator is never passed a request, since it may have parameters of its own in that position. */
  private withRequest(values: unknown[], { stream, align }: AllocatorRequest): unknown[] {
    return this.traits.isPlain ? values : [...values, { stream, align }];
  }

  private invoke(method: Exclude<keyof Subject, "supports">, values: unknown[], describe: () => string): Task<unknown> {
    return call(
      () => `${method}(${describe()})`,
      () => Reflect.apply(this.subject[method]!, this.subject, values),
    );
  }
}
