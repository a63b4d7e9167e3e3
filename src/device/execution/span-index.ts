import { sharedBytes, type Span } from "../../core/simulator/index.js";
import { entryOf } from "../../core/support/index.js";

/** By the bucket that a span starts in. */
type Buckets<Value> = Map<number, Map<Span, Set<Value>>>;

/** The bucket size for a span: the next power of two, so that the span overlaps at most two buckets. */
const bucketBytesOf = ({ bytes }: Span): number => 2 ** Math.ceil(Math.log2(Math.max(bytes, 1)));

/** Maps spans, which may overlap, to values, and finds the values whose spans share bytes with a given span. */
export class SpanIndex<Value> {
  /** By physical memory, then by the size of the buckets. */
  private readonly memories = new Map<object, Map<number, Buckets<Value>>>();

  get isEmpty(): boolean {
    return this.memories.size === 0;
  }

  add(span: Span, value: Value): void {
    const size = bucketBytesOf(span);
    const buckets = entryOf(
      entryOf(this.memories, span.memory.physical, () => new Map()),
      size,
      () => new Map(),
    );
    const bucket = entryOf(buckets, Math.floor(span.offset / size), () => new Map());
    entryOf(bucket, span, () => new Set()).add(value);
  }

  delete(span: Span, value: Value): void {
    const size = bucketBytesOf(span);
    const [{ physical }, index] = [span.memory, Math.floor(span.offset / size)];
    const sizes = this.memories.get(physical);
    const buckets = sizes?.get(size);
    const bucket = buckets?.get(index);
    const values = bucket?.get(span);
    if (!values?.delete(value) || values.size > 0) return;
    if (bucket!.delete(span) && bucket!.size === 0) buckets!.delete(index);
    if (buckets!.size === 0) sizes!.delete(size);
    if (sizes!.size === 0) this.memories.delete(physical);
  }

  *over(target: Span): Generator<Value> {
    for (const [size, buckets] of this.memories.get(target.memory.physical) ?? []) {
      const first = Math.floor(target.offset / size) - 1;
      const length = Math.floor((target.offset + target.bytes) / size) - first + 1;
      const indices = length < buckets.size ? Array.from({ length }, (_, index) => first + index) : buckets.keys();
      for (const index of indices) {
        for (const [span, values] of buckets.get(index) ?? []) if (sharedBytes(span, target) > 0) yield* values;
      }
    }
  }
}
