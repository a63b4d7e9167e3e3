// The host reaches host-visible memory only inside a scope, which the twin sees as a `read`, a `write`, or both.
import { isDeviceOnly } from "../../core/simulator/entities.js";
import type { Contents } from "../../core/simulator/executor.js";
import { InputError } from "../../core/support/errors.js";
import { quote } from "../../core/support/text.js";
import { requireFunction } from "../arguments.js";
import type { NativePlace } from "../backend.js";
import { isReadable, noteWritten } from "../session/guards.js";
import type { Runtime } from "../session/runtime.js";
import { scoped } from "../session/scoped.js";
import { copyWithJunk } from "../simulated/junk.js";
import { allOf, isUsable, type OpenScope, type Target, type TypedTarget } from "./allocation.js";
import { admitHost, readOp, requireKnown, writeOp } from "./host-transfers.js";
import { detach, newHostArray, requireUnchanged, storedArrayOf } from "./scope-arrays.js";

/** `write` must set every element. `update` reads as well. */
export type ScopeMode = "read" | "write" | "update";

/** One scope, from its ops to its end. */
export class Scope {
  /** The memory itself. If that cannot be mapped and later detached, the scope works on `copy`. */
  readonly place: NativePlace | undefined;
  readonly isWrite: boolean;
  /** Undefined if there are no bytes, or if a finding was collected and the scope touches none. */
  private entry: OpenScope | undefined;
  /** The simulator's bytes. The twin holds this very array, and nothing can look at it until the scope ends. */
  private data: Uint8Array | undefined;
  private ran = false;
  private wasUnreadable = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly target: Target,
    mode: ScopeMode,
  ) {
    const { session, backend } = runtime;
    const { allocation } = target;
    if (isDeviceOnly(allocation.kind)) {
      throw new InputError(
        `The host cannot reach ${quote(target.name)}, which is device memory. Use upload and download.`,
      );
    }
    session.requireOpen();
    this.isWrite = mode !== "read";
    if (target.bytes === 0 && isUsable(target)) {
      this.ran = mode === "write" || isReadable(session, readOp(allOf(target)), allOf(target));
      return;
    }
    this.ran = (mode === "write" || this.applyRead()) && (mode === "read" || this.applyWrite());
    if (!this.ran) return;
    this.entry = {
      start: target.offset,
      end: target.offset + target.bytes,
      isWrite: this.isWrite,
      opened: session.step,
    };
    (allocation.scopes ??= []).push(this.entry);
    if (allocation.array || !backend.realMemory) return;
    this.place = backend.realMemory.placeOf(session.inspect(target, (simulator, name) => simulator.regionOf(name)!));
  }

  /** Fills `copy` with what the scope starts from. */
  load(copy: Uint8Array): void {
    if (this.entry) copy.set(this.data ?? this.callersBytes());
  }

  /** `copy` is undefined if the scope worked in place. With `isOver`, someone is still at the bytes until that is true. */
  end(copy: Uint8Array | undefined, succeeded: boolean, isOver?: () => boolean): void {
    const { entry, target } = this;
    const { allocation } = target;
    if (entry && isOver) entry.isOver = isOver;
    else if (entry) allocation.scopes = allocation.scopes!.filter((scope) => scope !== entry);
    if (!this.ran || this.runtime.session.closed) return;
    if (!this.isWrite) {
      if (copy && succeeded && this.data) requireUnchanged(this.data, copy, target.name);
      return;
    }
    if (succeeded) noteWritten(allOf(target));
    else allocation.spoiled ||= this.wasUnreadable || allocation.arena !== undefined;
    if (entry) this.keep(copy, entry.opened.line);
  }

  private keep(copy: Uint8Array | undefined, line: number): void {
    const { session, backend } = this.runtime;
    if (copy) (this.data ?? this.callersBytes()).set(copy);
    for (const mirror of session.mirrors) if (mirror.allocation === this.target.allocation) mirror.show();
    session.recording?.saveBytes(line, () => {
      if (!this.place) return this.data ?? this.callersBytes();
      const mapped = backend.realMemory!.map(this.place, this.target.bytes);
      const bytes = new Uint8Array(mapped.slice(0));
      backend.realMemory!.unmap(mapped);
      return bytes;
    });
  }

  private callersBytes(): Uint8Array {
    const { allocation, offset, bytes } = this.target;
    return allocation.array!.subarray(offset, offset + bytes);
  }

  private applyRead(): boolean {
    const { runtime, target } = this;
    const op = readOp(allOf(target));
    let contents: Contents | undefined;
    if (!admitHost(runtime, op, allOf(target))) return false;
    if (!runtime.session.apply(op, [target], { receive: (seen) => (contents = seen) })) return false;
    if (runtime.backend.realMemory) return true;
    requireKnown(runtime.session, contents!, target.name);
    this.data = copyWithJunk(contents!, newHostArray("u8", target.bytes), target.allocation.poison);
    return true;
  }

  private applyWrite(): boolean {
    const { runtime, target } = this;
    const { session } = runtime;
    const { allocation } = target;
    const op = writeOp(allOf(target));
    if (!admitHost(runtime, op, allOf(target))) return false;
    if (!isUsable(target)) return session.apply(op, [target]);
    for (const mirror of session.mirrors) mirror.before(op, [target]);
    const before = session.inspect(target, (simulator, name) => simulator.contentsOf(name)!);
    this.wasUnreadable = before.state === "undefined";
    if (!runtime.backend.realMemory)
      this.data ??= copyWithJunk(before, newHostArray("u8", target.bytes), allocation.poison);
    try {
      return session.apply(op, [target], { data: this.data });
    } catch (error) {
      // After a race the twin counts the bytes as written, though the scope never ran.
      allocation.spoiled ||= this.wasUnreadable;
      throw error;
    }
  }
}

export function inScope<Result>(
  runtime: Runtime,
  { target, dtype }: TypedTarget,
  mode: ScopeMode,
  body: (array: never) => Result,
): Result {
  requireFunction(`What ${mode} takes`, body);
  const { realMemory } = runtime.backend;
  const scope = new Scope(runtime, target, mode);
  let buffer: ArrayBuffer | undefined;
  const run = (): Result => {
    buffer = scope.place ? realMemory!.map(scope.place, target.bytes) : new ArrayBuffer(target.bytes);
    if (!scope.place) scope.load(new Uint8Array(buffer));
    return body(storedArrayOf(buffer, dtype) as never);
  };
  return scoped(run, (succeeded) => {
    // A body that transferred the buffer elsewhere has written nothing that is still here.
    const isIntact = buffer?.byteLength === target.bytes;
    if (buffer && scope.place) realMemory!.unmap(buffer);
    scope.end(isIntact && !scope.place ? detach(buffer!) : undefined, succeeded && isIntact);
  });
}
