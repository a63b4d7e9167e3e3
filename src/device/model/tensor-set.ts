import type { Dtype } from "../../core/dtypes/dtypes.js";
import type { Layout } from "../../core/layout/layout.js";
import { didYouMean, InputError, quote } from "../../core/support/index.js";
import type { StreamOption } from "../execution/stream.js";
import { DeviceBuffer } from "../memory/buffer.js";
import { viewOf } from "../memory/lifetime.js";

/** Named tensors on the device, in order. */
export class TensorSet<Type extends Dtype = Dtype> implements Disposable, Iterable<[string, DeviceBuffer<Type>]> {
  /** The shapes, and where each tensor lies, or would lie, in one flat buffer. */
  readonly layout: Layout;

  /** @internal */
  constructor(
    layout: Layout,
    private readonly tensors: ReadonlyMap<string, DeviceBuffer<Type>>,
    private readonly owners: readonly DeviceBuffer[],
  ) {
    this.layout = layout;
  }

  get(name: string): DeviceBuffer<Type> {
    const tensor = this.tensors.get(name);
    if (tensor) return tensor;
    throw new InputError(`There is no tensor ${quote(String(name))}.${didYouMean(String(name), this.tensors.keys())}`);
  }

  [Symbol.iterator](): IterableIterator<[string, DeviceBuffer<Type>]> {
    return this.tensors.entries();
  }

  /** Zeroes every tensor, with one memset for each allocation. */
  zero(options?: StreamOption): void {
    for (const owner of this.owners) owner.zero(options);
  }

  free(): void {
    for (const owner of this.owners) owner.free();
  }

  [Symbol.dispose](): void {
    for (const owner of this.owners) owner[Symbol.dispose]();
  }
}

/** Tensors that are views of one allocation. */
export class FlatTensors<Type extends Dtype = Dtype> extends TensorSet<Type> {
  /** The one buffer that holds all the tensors, and any padding. */
  readonly buffer: DeviceBuffer<Type>;

  /** @internal */
  constructor(layout: Layout, buffer: DeviceBuffer<Type>, viewedAs: (stored: string) => Type = () => buffer.dtype) {
    const { runtime, target } = buffer;
    const views = layout.tensors.map(({ name, dtype, offset, bytes }) => {
      const view = viewOf(runtime.session, target, offset, bytes, name);
      return [name, new DeviceBuffer(runtime, view, viewedAs(dtype))] as const;
    });
    super(layout, new Map(views), [buffer]);
    this.buffer = buffer;
  }
}
