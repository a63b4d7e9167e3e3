import { Extents } from "memtwin";
import { compare } from "../harness/compare.js";
import { seededRandom } from "../harness/random.js";
import { randomSize } from "../workloads/churn.js";

const HOLES = 100_000;
const BATCH_LENGTH = 16;
/** Few enough that over nine in ten of the holes are still there at the end. */
const BATCHES = 500;

const below = seededRandom();
const heap = new Extents(2 ** 32);
const blocks = Array.from({ length: 2 * HOLES }, () => heap.allocate(randomSize(below)));
blocks.forEach((block, index) => index % 2 === 0 && heap.free(block));
if (heap.freeExtents().length <= HOLES) throw new Error("The heap has too few holes.");
const batches = Array.from({ length: BATCHES }, () => Array.from({ length: BATCH_LENGTH }, () => randomSize(below)));

let firstPlacement;
/** Every run must place as the first did. Freeing brings the same holes back for the next. */
function check(handles) {
  const placement = handles.map((handle) => heap.offset(handle)).join();
  for (const handle of handles) heap.free(handle);
  return placement === (firstPlacement ??= placement);
}

/** Both sides end with a list of each batch's handles. */
function singly(sizes) {
  const handles = new Array(sizes.length);
  for (let index = 0; index < sizes.length; index++) handles[index] = heap.allocate(sizes[index]);
  return handles;
}

await compare({
  work: `${BATCH_LENGTH} blocks from a heap with 100,000 holes`,
  subject: {
    name: "one reserve",
    run: () => batches.map((sizes) => heap.reserve(sizes)),
    check: (lists) => check(lists.flat()),
  },
  peers: [
    {
      name: "16 allocate calls",
      run: () => batches.map(singly),
      check: (lists) => check(lists.flat()),
      isBaseline: true,
    },
  ],
  operations: BATCHES,
  rounds: 101,
  warmUps: 20,
});
