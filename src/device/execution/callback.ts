// Host functions that run in stream order. callback-queue.ts decides when each runs.
import { bytesOf } from "../../core/dtypes/convert.js";
import { type Accesses, type Rope, sharedBytes, type Span } from "../../core/simulator/index.js";
import {
  checkOptions,
  describeValue,
  InputError,
  quote,
  requireFunction,
  requireList,
  requireSynchronous,
} from "../../core/support/index.js";
import { arrayBookOf } from "../memory/array-book.js";
import { DeviceBuffer } from "../memory/buffer.js";
import { requireKnown } from "../memory/host-transfers.js";
import { release } from "../memory/lifetime.js";
import type { StoredArray } from "../memory/scope-arrays.js";
import { inScope, type ScopeMode } from "../memory/scopes.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { copyWithJunk } from "../simulated/junk.js";
import type { Callback, CallbackQueue } from "./callback-queue.js";
import { nodeHooks } from "./flows.js";
import { LazyPromise } from "./lazy-promise.js";
import { streamOf, type StreamOption } from "./stream.js";
import { isOutsideCapture } from "./waits.js";

export type CallbackArgument = { read: DeviceBuffer } | { write: DeviceBuffer } | { update: DeviceBuffer };

export interface CallbackOptions<
  Args extends readonly CallbackArgument[] = readonly CallbackArgument[],
> extends StreamOption {
  /** Host-visible buffers. The function receives an array for each, as in `buffer.read`, `write` or `update`. */
  args?: Args;
}

type ArrayOf<Buffer> = Buffer extends DeviceBuffer<infer Type> ? StoredArray<Type> : never;
export type CallbackArrays<Args extends readonly CallbackArgument[]> = {
  -readonly [Index in keyof Args]: ArrayOf<Args[Index][keyof Args[Index]]>;
};

interface Use {
  readonly mode: ScopeMode;
  readonly buffer: DeviceBuffer;
  /** On the simulator, the contents that a `write` or `update` starts from, saved before the op makes them unknown. */
  readonly before?: Rope;
}

function usesOf(runtime: Runtime, args: unknown): Use[] {
  requireList("args", args);
  const uses = args.map((argument: unknown, index): Use => {
    const [[mode, given] = [], ...more] = Object.entries(argument ?? {});
    if ((mode !== "read" && mode !== "write" && mode !== "update") || more.length > 0) {
      const forms = "{ read: buffer }, { write: buffer } or { update: buffer }";
      throw new InputError(`Argument ${index + 1} must be ${forms}. It is ${describeValue(argument)}.`);
    }
    return { mode, buffer: runtime.own<DeviceBuffer>("a buffer", given, DeviceBuffer) };
  });
  for (const use of uses.filter(({ mode }) => mode !== "read")) {
    if (!uses.some((other) => other !== use && sharedBytes(other.buffer.target, use.buffer.target) > 0)) continue;
    throw new InputError(`${quote(use.buffer.name)} shares bytes with another argument. Give it once, as "update".`);
  }
  return uses;
}

function accessesOf(uses: readonly Use[]): Accesses {
  const spansBut = (mode: ScopeMode) => uses.filter((use) => use.mode !== mode).map(({ buffer }) => buffer.target);
  return { reads: spansBut("write"), writes: spansBut("read") };
}

function withArrays<Result>(runtime: Runtime, uses: readonly Use[], body: (arrays: StoredArray[]) => Result): Result {
  const arrays: StoredArray[] = [];
  const enter = (): Result => {
    if (arrays.length === uses.length) return body(arrays);
    const { mode, buffer, before } = uses[arrays.length];
    if (before && mode === "update") requireKnown(runtime.session, before, buffer.name);
    return inScope(runtime, buffer, mode === "read" ? "read" : "write", (array: StoredArray) => {
      if (before) copyWithJunk(before, bytesOf(array));
      arrays.push(array);
      return enter();
    });
  };
  return enter();
}

/** Applies the `callback` op, and returns its uses if it ran. The caller must call `log.throwAdded` afterwards. */
function enqueue(runtime: Runtime, queue: CallbackQueue, uses: readonly Use[], stream: string): Use[] | undefined {
  const { session, scheduler, backend } = runtime;
  const { reads, writes } = accessesOf(uses);
  const [read, written] = [reads, writes].map((spans) => spans.map(({ name }) => name));
  const op = { op: "callback", reads: read, writes: written, stream: streamField(stream) } as const;
  const targets = [...reads, ...writes];
  scheduler.track(stream, { reads, writes });
  // Earlier callbacks on these bytes go first, so that an update starts from what they leave.
  queue.before(op, targets);
  if (runtime.inCallback) return undefined;
  arrayBookOf(session)?.mirrors?.absorb(targets);
  const started = uses.map((use) =>
    use.mode !== "read" && !backend.realMemory ? { ...use, before: use.buffer.target.load() } : use,
  );
  return session.attempt(op, targets) && started;
}

export function queueCallback<Result>(
  runtime: Runtime,
  queue: CallbackQueue,
  body: (...arrays: never) => Result,
  options: CallbackOptions,
): Promise<Result> {
  requireFunction("A callback", body);
  checkOptions("callback", options, ["args", "stream"]);
  const { session, backend, heldWaits } = runtime;
  const stream = streamOf(runtime, options.stream);
  const given = usesOf(runtime, options.args ?? []);
  const mayQueue = isOutsideCapture(session, "a JavaScript callback", "Queue it after each launch of the graph.");
  const uses = mayQueue && enqueue(runtime, queue, given, stream);
  if (!uses) return (session.log.throwAdded(), Promise.resolve(undefined as Result));

  const event = session.names.next("callback");
  const { subject: record } = session.attempt<"record">({ op: "record", event, stream: streamField(stream) })!;
  const call = (arrays: StoredArray[]): Result => {
    const result = queue.guarding(() => body(...(arrays as never)));
    requireSynchronous(result, "A callback must not be async. Await its promise, and go on there.");
    return result;
  };
  const spans = uses.map(({ buffer }) => buffer.target);
  const runAll = (): Result => {
    session.apply({ op: "destroy", event });
    const { frees } = (runtime.inCallback = { spans, frees: [] as Span[] });
    try {
      return withArrays(runtime, uses, call);
    } finally {
      runtime.inCallback = undefined;
      for (const target of frees) release(runtime, target);
    }
  };
  // Keep the caller's async context, since a Device call from an unrelated request may be what runs the callback.
  const inOwnContext = nodeHooks()?.AsyncResource.bind(runAll) ?? runAll;
  let isAwaited = false;
  const outcome = new Promise<Result>((resolve, reject) => {
    const run = (): void => {
      try {
        resolve(inOwnContext());
      } catch (error) {
        reject(error as Error);
      }
    };
    const callback: Callback = { record, ...accessesOf(uses), run };
    queue.add(callback);
    const fired = backend.whenDone(record);
    (heldWaits?.hold(stream, record, fired, () => isAwaited) ?? fired)
      .then(() => queue.has(callback) && queue.finish([callback]))
      .catch(reject);
  });
  try {
    session.log.throwAdded();
  } catch (finding) {
    // The callback stays queued, but its caller gets no promise, so a later rejection must not go unhandled.
    outcome.catch(() => undefined);
    throw finding;
  }
  return new LazyPromise(Promise.resolve(), () => ((isAwaited = true), outcome));
}
