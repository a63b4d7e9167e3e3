import type { HostValues } from "../../core/dtypes/convert.js";
import { byteLengthOf, type Dtype, dtypeInfo, DTYPES, type HostArray } from "../../core/dtypes/dtypes.js";
import type { MemoryKind } from "../../core/plan/op-table.js";
import { isOnHost, type Span } from "../../core/simulator/index.js";
import { checkOptions, count, InputError, quote, requireWhole } from "../../core/support/index.js";
import { streamOf, type StreamOption } from "../execution/stream.js";
import { labelOf } from "../session/names.js";
import type { Runtime } from "../session/runtime.js";
import { addressAt } from "./addresses.js";
import { allOf, isUsable } from "./access.js";
import { type Advice, type AdviceOptions, advise, type Location, prefetch } from "./hints.js";
import { bytesIn } from "./host-arrays.js";
import { notingFailure } from "./host-transfers.js";
import { allocate, dispose, placeBlock, prepared, release, viewOf } from "./lifetime.js";
import { lend, type Loan } from "./loans.js";
import { type CopyFromOptions, copyRows, type FillOptions, fillRows, rowsOf } from "./rows.js";
import type { StoredArray } from "./scope-arrays.js";
import { inScope, type ScopeMode } from "./scopes.js";
import { copy, fill, fillAtOnce, patternOf } from "./stream-work.js";
import { download, downloadAsync, type DownloadOptions, upload, type UploadOptions } from "./transfers.js";

export interface NameOption {
  /** The name in findings and plans. A number is appended, so it need not be unique. */
  name?: string;
}

export interface BufferOptions extends NameOption, StreamOption {
  /** `async` is stream-ordered, and the only kind that a capture can allocate. */
  kind?: "device" | "async" | "managed";
}

export type CopyOptions = NameOption & StreamOption;

const ON_STREAM = ["stream"];
const FILL_KEYS = ["stream", "rows", "rowLength", "pitch"];
const COPY_KEYS = ["stream", "rows", "rowLength", "fromPitch", "toPitch"];
/** What `console.log` shows, in place of the whole Device that a buffer points to. */
const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** Elements of one dtype in any kind of memory, or a view of them. Offsets and lengths count elements. */
export class DeviceBuffer<Type extends Dtype = Dtype> implements Disposable {
  /** @internal */
  declare readonly runtime: Runtime;
  /** @internal */
  declare readonly target: Span;
  declare readonly dtype: Type;
  /** @internal True for a pointer that was wrapped without `owned`. Freeing such a buffer is never a finding. */
  declare isAlias?: boolean;

  /** @internal */
  constructor(runtime: Runtime, target: Span, dtype: Type) {
    this.runtime = runtime;
    this.target = target;
    this.dtype = dtype;
  }

  get name(): string {
    return this.target.name;
  }

  get kind(): MemoryKind {
    return this.target.memory.kind;
  }

  get length(): number {
    return this.target.bytes / DTYPES[this.dtype].bytes;
  }

  get byteLength(): number {
    return this.target.bytes;
  }

  /** The address of the first element, or 0 if the buffer is empty. It never changes, and may be read in a capture. */
  get address(): bigint {
    return this.addressAt(0);
  }

  addressAt(offset: number): bigint {
    requireWhole("An offset", offset);
    return addressAt(this.runtime, this.target, byteLengthOf(this.dtype, offset));
  }

  /** A view of `length` elements from `offset`; by default, to the end. A view does not own its memory. */
  view(offset = 0, length?: number, options?: NameOption): DeviceBuffer<Type> {
    checkOptions("view", options, ["name"]);
    requireWhole("An offset", offset);
    const { runtime, dtype } = this;
    const bytes = length === undefined ? undefined : byteLengthOf(dtype, length);
    const label = options?.name ?? labelOf(this.name);
    return new DeviceBuffer(
      runtime,
      viewOf(runtime.session, this.target, byteLengthOf(dtype, offset), bytes, label),
      dtype,
    );
  }

  /**
   * Declares a block that your own allocator has placed in this buffer. The block starts uninitialized, may not overlap
   * another live block, and must be freed.
   */
  block(offset: number, length: number, options?: NameOption): DeviceBuffer<Type> {
    checkOptions("block", options, ["name"]);
    requireWhole("An offset", offset);
    const { runtime, dtype } = this;
    const [start, bytes] = [offset, length].map((elements) => byteLengthOf(dtype, elements));
    return new DeviceBuffer(
      runtime,
      placeBlock(runtime.session, this.target, start, bytes, options?.name ?? "block"),
      dtype,
    );
  }

  /** A view of the same bytes as another dtype. Nothing is converted. */
  as<Other extends Dtype>(dtype: Other, options?: NameOption): DeviceBuffer<Other> {
    const { bytes } = dtypeInfo(dtype);
    if (this.byteLength % bytes !== 0) {
      const has = `${quote(this.name)} has ${count(this.byteLength, "byte")}`;
      throw new InputError(`${has}, and cannot be read as ${dtype}, whose elements take ${bytes}.`);
    }
    return new DeviceBuffer(this.runtime, this.view(0, undefined, options).target, dtype);
  }

  /** Copies `values` into the buffer on the stream, and waits. Pinned and registered memory is written directly. */
  upload(values: HostValues, options: UploadOptions = {}): void {
    this.runtime.session.atOneSite(() => upload(this.runtime, this, values, options, true));
  }

  /** Queues the copy, and does not count as a wait for the stream. `values` may be changed as soon as this returns. */
  queueUpload(values: HostValues, options: UploadOptions = {}): void {
    this.runtime.session.atOneSite(() => upload(this.runtime, this, values, options, false));
  }

  /** Like `upload`, but takes raw bytes and converts nothing. `offset` counts bytes. */
  uploadBytes(bytes: ArrayBufferLike | ArrayBufferView, options: UploadOptions = {}): void {
    upload(this.runtime, { target: this.target, dtype: "u8" }, bytesIn(bytes), options, true);
  }

  /** Copies the elements to the host on the stream, and waits. Pinned and registered memory is read directly. */
  download(options: DownloadOptions<HostArray<Type>> = {}): HostArray<Type> {
    return this.runtime.session.atOneSite(() => download(this.runtime, this, options)) as HostArray<Type>;
  }

  /** Queues a copy to the host now, and resolves to the values when the copy is done. */
  downloadAsync(options: DownloadOptions<HostArray<Type>> = {}): Promise<HostArray<Type>> {
    return this.runtime.session.atOneSite(() => downloadAsync(this.runtime, this, options)) as Promise<HostArray<Type>>;
  }

  /** Like `download`, but returns raw bytes and converts nothing. `offset` and `length` count bytes. */
  downloadBytes(options: DownloadOptions<Uint8Array> = {}): Uint8Array {
    return download(this.runtime, { target: this.target, dtype: "u8" }, options) as Uint8Array;
  }

  /** Queues a memset of every element. Without a `stream`, pinned and registered memory is filled at once. */
  fill(value: number | bigint, options?: FillOptions): void {
    checkOptions("fill", options, FILL_KEYS);
    const { runtime, target } = this;
    const pattern = patternOf(value, this.dtype);
    const rows = options && (options.rows ?? options.rowLength ?? options.pitch) !== undefined;
    const { session } = runtime;
    if (rows) {
      const shape = rowsOf(this.dtype, options, { pitch: options.pitch });
      const stream = options.stream && streamOf(runtime, options.stream);
      session.during("fill", () => fillRows(runtime, target, pattern, shape, stream));
    } else if (options?.stream === undefined && isOnHost(target.memory.kind)) {
      session.during("fill", () => fillAtOnce(runtime, target, pattern));
    } else session.atOneSite(() => fill(runtime, target, pattern, streamOf(runtime, options?.stream)));
  }

  zero(options?: FillOptions): void {
    this.fill(0, options);
  }

  /**
   * Queues a copy from `source`, which must have the same byte length. The dtypes must be equal, unless one is u8. A
   * lease of a pinned arena may also copy just the start of a longer u8 buffer.
   */
  copyFrom(
    source: DeviceBuffer<Type> | DeviceBuffer<"u8"> | (Type extends "u8" ? DeviceBuffer : never),
    options?: CopyFromOptions,
  ): void {
    checkOptions("copyFrom", options, COPY_KEYS);
    const { runtime, target } = this;
    const { target: from, dtype } = runtime.own<DeviceBuffer>("a buffer", source, DeviceBuffer);
    if (dtype !== this.dtype && dtype !== "u8" && this.dtype !== "u8") {
      throw new InputError(`A copy converts nothing, so it cannot go from ${dtype} to ${this.dtype}.`);
    }
    const stream = streamOf(runtime, options?.stream);
    if (options && (options.rows ?? options.rowLength ?? options.fromPitch ?? options.toPitch) !== undefined) {
      if (dtype !== this.dtype) throw new InputError("Rows count elements, so both ends need one dtype. Use as().");
      const { fromPitch, toPitch } = options;
      return void copyRows(runtime, from, target, rowsOf(dtype, options, { fromPitch, toPitch }), stream);
    }
    if (!target.block.arena?.writeFirst) {
      return void runtime.session.atOneSite(() => copy(runtime, allOf(from), allOf(target), stream, false));
    }
    const isPrefix = dtype === "u8" && from.bytes > target.bytes;
    const taken = { target: from, offset: 0, bytes: isPrefix ? target.bytes : from.bytes };
    const write = (): boolean => copy(runtime, taken, allOf(target), stream, isPrefix);
    runtime.session.atOneSite(() => notingFailure(runtime.session, target, write));
  }

  /** Allocates a buffer of the same kind, and queues a copy into it. A clone of any host memory is pinned. */
  clone(options: CopyOptions = {}): DeviceBuffer<Type> {
    return this.copyAs("clone", isOnHost(this.kind) ? "pinned" : this.kind, options, false);
  }

  /** Allocates a buffer of the device's default kind, and queues a copy into it. */
  toDevice(options: CopyOptions = {}): DeviceBuffer<Type> {
    return this.copyAs("toDevice", this.runtime.defaultKind, options, false);
  }

  /** Copies into a new pinned buffer and waits for the copy, so the result can be read at once. */
  toPinned(options: CopyOptions = {}): DeviceBuffer<Type> {
    return this.copyAs("toPinned", "pinned", options, true);
  }

  /**
   * Passes this host-visible buffer to `body` as an array, for reading. The array is detached when `body` returns, or
   * when its promise settles.
   */
  read<Result>(body: (array: StoredArray<Type>) => Result): Result {
    return inScope(this.runtime, this, "read", body);
  }

  /** Like `read`, and counts as writing every element. */
  write<Result>(body: (array: StoredArray<Type>) => Result): Result {
    return inScope(this.runtime, this, "write", body);
  }

  /** Like `read`, but `body` may both read and write the elements. */
  update<Result>(body: (array: StoredArray<Type>) => Result): Result {
    return inScope(this.runtime, this, "update", body);
  }

  /**
   * Like `read`, `write` or `update`, for a worker thread. `body` posts the loan to the worker, and returns a promise
   * that settles when the worker is done.
   */
  lend<Result>(mode: ScopeMode, body: (loan: Loan<Type>) => Result): Result {
    return lend(this.runtime, this, mode, body);
  }

  /** Sets memory advice, as `cudaMemAdvise` does. It needs managed memory or, with pageable access, host memory. */
  advise(advice: Advice, options: AdviceOptions = {}): void {
    advise(this.runtime, this.target, advice, options);
  }

  prefetch(location: Location = "device", options: StreamOption = {}): void {
    prefetch(this.runtime, this.target, location, options);
  }

  /** Frees the buffer. `stream` matters only for `async` memory, and defaults to the stream that allocated it. */
  free(options?: StreamOption): void {
    checkOptions("free", options, ON_STREAM);
    if (this.isAlias && (this.target.isView || this.target.block.freed)) return;
    release(this.runtime, this.target, options?.stream && streamOf(this.runtime, options.stream));
  }

  /** Frees it, unless it is a view or is freed already. */
  [Symbol.dispose](): void {
    if (!this.target.isView) dispose(this.runtime, this.target.block);
  }

  /** @internal */
  [INSPECT](): string {
    const state = isUsable(this.target) && !this.runtime.session.closed ? "" : ", freed";
    return `${this.constructor.name} ${quote(this.name)} (${this.length} × ${this.dtype}, ${this.kind}${state})`;
  }

  private copyAs(method: string, kind: MemoryKind, options: CopyOptions, waits: boolean): DeviceBuffer<Type> {
    checkOptions("A copy", options, ["name", "stream"]);
    const { runtime, target } = this;
    const stream = streamOf(runtime, options.stream);
    return runtime.session.during(method, () => {
      const made = allocate(runtime, { label: options.name ?? "copy", kind, bytes: target.bytes, stream });
      prepared(runtime, made, () => {
        const ran = copy(runtime, allOf(target), allOf(made), stream, false);
        if (ran && waits && target.bytes > 0) runtime.scheduler.synchronize(stream);
      });
      return new DeviceBuffer(runtime, made, this.dtype);
    });
  }
}
