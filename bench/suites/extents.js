// Vulkan Memory Allocator is measured where its header is found: set CPATH to its include folder.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { MemPool } from "@thi.ng/malloc";
import { Extents } from "memtwin";
import { compare, skip } from "../harness/compare.js";
import { runProgram, scratchFolder } from "../harness/machine.js";
import { churn, isValidEnd, randomSize, trainingSize } from "../workloads/churn.js";

const folder = scratchFolder();

/** The path of a compiled peer, or undefined if it cannot be built here. */
function compilePeer(name, source, needs) {
  const program = join(folder, source);
  const path = fileURLToPath(new URL(`../peers/${source}.cpp`, import.meta.url));
  try {
    runProgram(process.env.CXX ?? "c++", ["-std=c++17", "-O2", "-DNDEBUG", "-o", program, path]);
    return program;
  } catch (error) {
    skip(name, `it needs ${needs}. ${/error: .*|ENOENT/.exec(error.message)?.[0] ?? ""}`);
  }
}

function programPeer(name, program, { capacity, live, timedFrom, sizes, slots }) {
  const args = [capacity, live, timedFrom, sizes.length].map(String);
  const input = Buffer.concat([sizes, slots].map(({ buffer }) => new Uint8Array(buffer)));
  return {
    name,
    run() {
      const [seconds, ...offsets] = runProgram(program, args, { input }).trimEnd().split("\n").map(Number);
      return { seconds, offsets };
    },
    seconds: ({ seconds }) => seconds,
  };
}

// Each library has its own copy of the loop, so that neither's calls turn polymorphic.
function playExtents(heap, blocks, { sizes, slots }, from, to) {
  for (let step = from; step < to; step++) {
    heap.free(blocks[slots[step]]);
    blocks[slots[step]] = heap.allocate(sizes[step]);
  }
}

function playMemPool(pool, blocks, { sizes, slots }, from, to) {
  for (let step = from; step < to; step++) {
    pool.free(blocks[slots[step]]);
    blocks[slots[step]] = pool.malloc(sizes[step]);
  }
}

function extentsSubject(workload) {
  const { capacity, live, timedFrom, sizes } = workload;
  const subject = {
    name: "Extents",
    prepare() {
      const heap = new Extents(capacity);
      const blocks = Float64Array.from(sizes.subarray(0, live), (bytes) => heap.allocate(bytes));
      playExtents(heap, blocks, workload, live, timedFrom);
      return { heap, blocks };
    },
    run: (state) => (playExtents(state.heap, state.blocks, workload, timedFrom, sizes.length), state),
    check({ heap, blocks }) {
      subject.offsets = blocks.map((block) => heap.offset(block));
      heap.dispose();
      return isValidEnd(workload, subject.offsets);
    },
  };
  return subject;
}

function memPoolPeer(whole) {
  // It is so much slower that it gets only the first steps.
  const operations = whole.timedSteps / 20;
  const end = whole.timedFrom + operations;
  const workload = { ...whole, sizes: whole.sizes.subarray(0, end), slots: whole.slots.subarray(0, end) };
  return {
    name: "@thi.ng/malloc",
    operations,
    prepare() {
      const pool = new MemPool({ size: workload.capacity });
      const blocks = workload.sizes.slice(0, workload.live).map((bytes) => pool.malloc(bytes));
      playMemPool(pool, blocks, workload, workload.live, workload.timedFrom);
      return { pool, blocks };
    },
    run: ({ pool, blocks }) => (playMemPool(pool, blocks, workload, workload.timedFrom, end), blocks),
    check: (blocks) => !blocks.includes(0) && isValidEnd(workload, blocks),
  };
}

const [SET_AND_MAP, VMA] = ["C++ std::set and std::map", "VMA virtual block"];
const setAndMap = compilePeer(SET_AND_MAP, "set_and_map", "a C++17 compiler");
const vma = compilePeer(VMA, "vma", "Vulkan's headers and vk_mem_alloc.h");

for (const [sizesName, drawSize] of [
  ["random sizes from 4 B to 8 KiB", randomSize],
  ["the sizes of a GPT-2 training trace", trainingSize],
]) {
  for (const live of [1000, 100_000]) {
    const workload = churn({ live, timedSteps: 1_000_000, drawSize });
    const subject = extentsSubject(workload);
    const peers = [
      setAndMap && {
        ...programPeer(SET_AND_MAP, setAndMap, workload),
        // The subject runs first in the first of two warm-ups, so its offsets are there.
        check: ({ offsets }) => subject.offsets.every((offset, slot) => offset === offsets[slot]),
      },
      // It keeps its records inside a real buffer, which could not hold the trace's sizes.
      live === 1000 && drawSize === randomSize && memPoolPeer(workload),
      vma && {
        ...programPeer(VMA, vma, workload),
        check: ({ offsets }) => isValidEnd(workload, offsets),
      },
    ];
    await compare({
      work: `One free and one allocation, with ${live.toLocaleString("en-US")} live blocks of ${sizesName}`,
      subject,
      peers: peers.filter(Boolean),
      operations: workload.timedSteps,
      warmUps: 2,
    });
  }
}
