// A scope is the time in which `buffer.read`, `write` or `update` lets the host touch host-visible memory. The
// simulator sees it as a `read` op, a `write` op, or both.
import type { Op } from "../../core/plan/op-table.js";
import { isDeviceOnly, type Payload, type Rope, type Span } from "../../core/simulator/index.js";
import { InputError, quote, requireFunction } from "../../core/support/index.js";
import type { NativePlace } from "../backend.js";
import type { Runtime } from "../session/runtime.js";
import { scoped } from "../session/scoped.js";
import { copyWithJunk } from "../simulated/junk.js";
import type { Mirrors } from "../simulated/mirrors.js";
import { allOf, isEmpty, isUsable, type TypedTarget } from "./access.js";
import { arrayBookOf } from "./array-book.js";
import { admitHost, noteFailedWrite, readOp, requireKnown, touchNothing, writeOp } from "./host-transfers.js";
import { detach, newHostArray, requireUnchanged, storedArrayOf } from "./scope-arrays.js";

/** `write` must set every element. `update` reads as well. */
export type ScopeMode = "read" | "write" | "update";

/** One scope, from its ops to its end. */
export class Scope {
  /** Where the real memory is, if it can be mapped and later detached. Otherwise the scope works on a copy. */
  readonly place: NativePlace | undefined;
  /** Undefined if there are no bytes, or if a finding was collected and the scope touches none. */
  private opened: { readonly name: string; readonly line: number } | undefined;
  /** The bytes, on the simulator. A write hands the simulator this very array, which no op may read meanwhile. */
  private data: Uint8Array | undefined;
  private readonly isWriting: boolean = false;
  private wasUnreadable = false;
  /** Set only on the simulator, for a scope on a caller's own array. */
  private readonly mirrors: Mirrors | undefined;
  private readonly looksAtStart: number | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly target: Span,
    private readonly mode: ScopeMode,
  ) {
    const { session, backend } = runtime;
    if (isDeviceOnly(target.memory.kind)) {
      throw new InputError(
        `The host cannot reach ${quote(target.name)}, which is device memory. Use upload and download.`,
      );
    }
    session.requireOpen();
    const book = arrayBookOf(session);
    const isArray = book?.has(target);
    this.mirrors = isArray ? book!.mirrors : undefined;
    try {
      if (mode === "write" || this.applyRead()) this.isWriting = mode !== "read" && this.applyWrite();
    } catch (error) {
      // A write with a race throws but has still run. The function will not, so mark the bytes as not really written.
      this.close(this.opened !== undefined && this.wasUnreadable);
      throw error;
    }
    this.looksAtStart = this.mirrors?.looks;
    if (this.opened && !isArray) this.place = backend.realMemory?.placeOf(target);
  }

  /** Fills `copy` with what the scope starts from. */
  load(copy: Uint8Array): void {
    if (this.opened) copy.set(this.data ?? this.callersBytes());
  }

  /**
   * Ends the scope. `copy` is undefined if the scope worked in place. `isOver` is given if a worker is still using the
   * bytes, and returns true once it has left.
   */
  end(copy: Uint8Array | undefined, succeeded: boolean, isOver?: () => boolean): void {
    const { opened, target, isWriting } = this;
    const { session } = this.runtime;
    if (session.closed) return;
    // Ops inside the scope checked only their own bytes for changes, so check the scope's bytes for a racing write now.
    if (opened && this.mirrors?.looks !== this.looksAtStart) this.mirrors?.absorb([target]);
    if (opened && isWriting) this.keep(copy, opened.line);
    const spoils = isWriting && (!succeeded || isOver !== undefined) && (this.wasUnreadable || !!target.block.arena);
    if (opened && isOver) {
      const closeIfLeft = (): void => void (isOver() && session.lingering.delete(closeIfLeft) && this.close(spoils));
      if (succeeded) session.attempt({ op: "destroy", scope: opened.name, inUse: true });
      session.lingering.add(closeIfLeft);
    } else this.close(spoils);
    if (succeeded) session.log.throwAdded();
    if (isWriting && succeeded && isEmpty(allOf(target))) touchNothing(session, allOf(target), writeOp);
    if (this.mode === "read" && succeeded && !isOver && copy && this.data)
      requireUnchanged(this.data, copy, target.name);
  }

  private close(spoils: boolean): void {
    const { opened } = this;
    const { session } = this.runtime;
    if (opened?.line === session.line) {
      session.simulator.retractScope(opened.name);
      session.recording?.retractScope();
    } else if (opened) session.attempt({ op: "destroy", scope: opened.name });
    if (spoils) noteFailedWrite(session, this.target);
  }

  private keep(copy: Uint8Array | undefined, line: number): void {
    const { session, backend } = this.runtime;
    if (copy) (this.data ?? this.callersBytes()).set(copy);
    this.mirrors?.show([this.target]);
    session.recording?.saveBytes(line, () => {
      if (!this.place) return this.data ?? this.callersBytes();
      const mapped = backend.realMemory!.map(this.place, this.target.bytes);
      const bytes = new Uint8Array(mapped.slice(0));
      backend.realMemory!.unmap(mapped);
      return bytes;
    });
  }

  private callersBytes(): Uint8Array {
    return arrayBookOf(this.runtime.session)!.bytesOf(this.target);
  }

  private copyOf(contents: Rope): Uint8Array {
    return copyWithJunk(contents, newHostArray("u8", contents.bytes), this.runtime.poisons.get(this.target.memory));
  }

  private open(op: Op<"read" | "write">, payload: Payload): boolean {
    const { session } = this.runtime;
    const name = session.names.nextScope();
    if (session.attempt({ ...op, scope: name }, [this.target], payload)) this.opened = { name, line: session.line };
    session.log.throwAdded();
    return this.opened !== undefined;
  }

  private applyRead(): boolean {
    const { runtime, target } = this;
    const { session, backend } = runtime;
    const all = allOf(target);
    if (isEmpty(all)) return touchNothing(session, all, readOp);
    if (!admitHost(runtime, all, false)) return false;
    const payload = { receive: () => undefined };
    if (!(this.mode === "read" ? this.open(readOp(all), payload) : session.apply(readOp(all), [target], payload)))
      return false;
    if (backend.realMemory) return true;
    requireKnown(session, target.load(), target.name);
    this.data = this.copyOf(target.load());
    return true;
  }

  private applyWrite(): boolean {
    const { runtime, target } = this;
    const all = allOf(target);
    if (isEmpty(all)) return true;
    if (!admitHost(runtime, all, true)) return false;
    if (isUsable(target)) {
      this.mirrors?.absorb([target]);
      this.wasUnreadable = target.block.spoiled || target.load().state === "undefined";
      if (!runtime.backend.realMemory) this.data ??= this.copyOf(target.load());
    }
    return this.open(writeOp(all), { data: this.data });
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
  const open = (): Scope => new Scope(runtime, target, mode);
  const scope = mode === "update" ? runtime.session.during(mode, open) : runtime.session.atOneSite(open);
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
