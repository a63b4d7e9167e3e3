import type { AllocatorCheck } from "memtwin/testing";

export interface Starter {
  readonly id: string;
  readonly title: string;
  readonly source: string;
  /** The checks that can expose its bug. A correct one has none. */
  readonly fails: readonly AllocatorCheck[];
}

const BEST_FIT = `// make() gives a new allocator over the offsets 0..capacity.
function make(capacity, align) {
  let holes = [{ offset: 0, bytes: capacity }]; // by offset
  const round = (bytes) => Math.ceil(bytes / align) * align;

  function allocate(request) {
    const bytes = round(request);
    let best = null;
    for (const hole of holes) {
      if (hole.bytes < bytes) continue;
      if (!best || hole.bytes < best.bytes) best = hole;
    }
    if (!best) return null;
    const { offset } = best;
    best.offset += bytes;
    best.bytes -= bytes;
    holes = holes.filter((hole) => hole.bytes > 0);
    return offset;
  }

  function free(offset, request) {
    let at = holes.findIndex((hole) => hole.offset > offset);
    if (at < 0) at = holes.length;
    holes.splice(at, 0, { offset, bytes: round(request) });
    mergeWithNext(at);
    mergeWithNext(at - 1);
  }

  function mergeWithNext(at) {
    const [left, right] = [holes[at], holes[at + 1]];
    if (!left || !right) return;
    if (left.offset + left.bytes !== right.offset) return;
    left.bytes += right.bytes;
    holes.splice(at + 1, 1);
  }

  // Optional: a batch is placed wholly or not at all.
  function reserve(sizes) {
    const before = holes.map((hole) => ({ ...hole }));
    const offsets = sizes.map(allocate);
    if (!offsets.includes(null)) return offsets;
    holes = before;
    return null;
  }

  return { allocate, free, reserve };
}
`;

const EXTENTS = `// memtwin's own best fit, in WebAssembly. Extents is in scope here.
function make(capacity, align) {
  return new Extents(capacity, { align });
}
`;

const STREAM_CACHE = `// A cache of cudaMalloc's segments that all streams share.
// memtwin plays the driver, and a correct program that uses the blocks.
function make() {
  let driver;
  const cached = []; // the oldest first

  function allocate(bytes, { stream }) {
    const at = cached.findIndex((block) => block.bytes === bytes);
    if (at < 0) return driver.allocateSegment(bytes) ?? retry(bytes);
    const [{ address, freed }] = cached.splice(at, 1);
    // The last owner's work may still be running on another stream.
    driver.wait(stream, freed);
    return address;
  }

  function retry(bytes) {
    trim();
    return driver.allocateSegment(bytes);
  }

  function free(address, bytes, { stream }) {
    cached.push({ address, bytes, freed: driver.record(stream) });
    if (cached.length > 8) driver.freeSegment(cached.shift().address);
  }

  function trim() {
    for (const block of cached.splice(0)) driver.freeSegment(block.address);
  }

  const connect = (given) => (driver = given);
  return { supports: ["streams", "segments"], connect, allocate, free, trim };
}
`;

function buggy(id: string, title: string, right: string, wrong: string, ...fails: AllocatorCheck[]): Starter {
  const correct = [BEST_FIT, STREAM_CACHE].find((source) => source.includes(right))!;
  return { id, title: `Buggy: ${title}`, source: correct.replace(right, wrong), fails };
}

export const STARTERS: readonly Starter[] = [
  buggy(
    "merge-across",
    "merges across a live block",
    "if (left.offset + left.bytes !== right.offset) return;",
    "if (left.offset + left.bytes + align < right.offset) return; // the bug",
    "overlap",
    "policy",
    "recovery",
  ),
  buggy(
    "merge-one-side",
    "merges on one side only",
    "mergeWithNext(at - 1);",
    "// the bug: no mergeWithNext(at - 1)",
    "recovery",
    "policy",
  ),
  buggy(
    "32-bit",
    "rounds in 32 bits",
    "Math.ceil(bytes / align) * align;",
    "((bytes + align - 1) & -align) >>> 0; // the bug",
    "overlap",
    "bounds",
    "policy",
    "recovery",
  ),
  buggy(
    "no-rollback",
    "keeps part of a failed batch",
    "holes = before;",
    "// the bug: no holes = before",
    "atomic-batch",
  ),
  buggy(
    "no-wait",
    "gives a block to another stream too early",
    "driver.wait(stream, freed);",
    "// the bug: no driver.wait(stream, freed)",
    "race",
  ),
  buggy(
    "lost-segment",
    "loses a segment",
    "of cached.splice(0)) driver",
    "of cached.splice(0).slice(1) /* the bug */) driver",
    "recovery",
  ),
  { id: "best-fit", title: "Correct: best fit on a list", source: BEST_FIT, fails: [] },
  { id: "extents", title: "Correct: memtwin's Extents", source: EXTENTS, fails: [] },
  { id: "stream-cache", title: "Correct: a cache that streams share", source: STREAM_CACHE, fails: [] },
];
