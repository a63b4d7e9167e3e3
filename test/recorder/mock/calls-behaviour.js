// The entry that each of the driver's calls leaves.
import { expect, test } from "vitest";
import { CONTEXT, DEVICE, END_CONTEXT, HOST, KERNEL, launch, PIN } from "./harness.js";

const ONE = "rows=1 layers=1";
const POINTER = `[${4 * DEVICE + 1}]`;
// Each end: x, y, (z, level), type, host, device, array, (context), pitch, (rows).
const ROWS = "[1 2 1u 1000 0 0 100  3 4 2u 0 5000 0 200  16 3]";
const ROWS_ENTRY =
  "to=5803 from=1201 bytes=16 rows=3 toPitch=200 fromPitch=100 layers=1 toLayerPitch=1400 fromLayerPitch=500";
const LAYERS = "[1 2 3 0 2u 0 1000 0 0 10 4  0 0 0 0 3u 0 0 9 0 0 0  8 2 5]";
const LAYERS_ENTRY = "from=1141 bytes=8 rows=2 toPitch=8 fromPitch=10 layers=5 toLayerPitch=16 fromLayerPitch=40";
const BATCH = "[10 20] [30 40] [5 6] 2 [1u 0u 0 0 2u] [0 1] 2";
const BATCH_ENTRIES = [`copy stream=7 to=10 from=30 bytes=5 ${ONE}`, `copy stream=7 to=20 bytes=6 ${ONE}`];
const BATCH_3D = "2 [1u 100 0 0 0  1u 900 32 4 0  8 2 3 1u 0u  2u 5 0 0 0  1u 900 0 0 0  1 1 1 1u 0u]";
const BATCH_3D_ENTRIES = [
  "copy stream=7 to=900 from=100 bytes=8 rows=2 toPitch=32 fromPitch=8 layers=3 toLayerPitch=128 fromLayerPitch=16",
  "other stream=7",
];

/** Each is a step, and then its entries. */
const FAMILIES = {
  memory: [
    ["cuMemAlloc_v2 [4096] 64", "alloc-device address=4096 bytes=64"],
    ["cuMemAllocPitch_v2 [4096] [512] 100 3 4u", "alloc-device address=4096 bytes=1536"],
    [PIN, `alloc-pinned address=${HOST} bytes=8192`],
    [`cuMemFreeHost ${HOST}`, `free address=${HOST}`],
    [`cuMemAllocManaged [${HOST}] 64 1u`, `alloc-managed address=${HOST} bytes=64`],
    [`cuMemFree_v2 ${HOST}`, `free address=${HOST}`],
    [`cuMemHostRegister_v2 ${HOST} 4096 0u`, `register address=${HOST} bytes=4096`],
    ["cuMemHostGetDevicePointer_v2 [5] 6 0u", "device-pointer address=5 of=6"],
    ["cuMemAllocAsync [4096] 64 7", "alloc-async stream=7 address=4096 bytes=64"],
    ["cuMemAllocFromPoolAsync [4096] 64 9 7", "alloc-async stream=7 address=4096 bytes=64"],
    ["cuMemFreeAsync 4096 7", "free-async stream=7 address=4096"],
    ["cuIpcOpenMemHandle_v2 [8200]", "import address=8192 bytes=4096"],
    ["cuMemAddressReserve [4096] 64", "reserve address=4096 bytes=64"],
    ["cuMemCreate [9] 64", "create-pages pages=9 bytes=64"],
    ["cuMemMap 4096 64 0 9", "map address=4096 bytes=64 pages=9"],
    ["cuMemRetainAllocationHandle [9] 4096", "retain-pages pages=9"],
    ["cuMemRelease 9", "release-pages pages=9"],
    ["cuMemUnmap 4096 64", "unmap address=4096 bytes=64"],
    ["cuMemAddressFree 4096 64", "unreserve address=4096 bytes=64"],
    ["cuMemPrefetchAsync_v2 4096 64", "hint address=4096 bytes=64"],
    ["driver-memory 11 4096 64 0", "driver-memory address=4096 bytes=64"],
    [`driver-memory 11 ${HOST} 64 2`, `driver-memory address=${HOST} bytes=64 isManaged=1`],
  ],
  transfers: [
    ["cuMemcpyHtoD_v2 10 20 30", `copy stream=1 to=10 from=20 bytes=30 ${ONE} isBlocking=1`],
    ["cuMemcpyDtoHAsync_v2 10 20 30 7", `copy stream=7 to=10 from=20 bytes=30 ${ONE}`],
    ["cuMemcpyPeerAsync 10 1 20 2 30 7", `copy stream=7 to=10 from=20 bytes=30 ${ONE}`],
    [`cuMemcpy2D_v2 ${ROWS}`, `copy stream=1 ${ROWS_ENTRY} isBlocking=1`],
    // To the driver, a pitch of 0 means rows with no gaps.
    [
      "cuMemcpy2D_v2 [0 0 1u 1000 0 0 0  0 0 2u 0 5000 0 0  16 3]",
      "copy stream=1 to=5000 from=1000 bytes=16 rows=3 toPitch=16 fromPitch=16 layers=1 toLayerPitch=48 fromLayerPitch=48 isBlocking=1",
    ],
    [`cuMemcpy3DAsync_v2 ${LAYERS} 7`, `copy stream=7 ${LAYERS_ENTRY}`],
    [`cuMemcpyBatchAsync ${BATCH} 0 7`, ...BATCH_ENTRIES],
    [`cuMemcpyBatchAsync_v2 ${BATCH} 7`, ...BATCH_ENTRIES],
    [`cuMemcpy3DBatchAsync ${BATCH_3D} 0 0 7`, ...BATCH_3D_ENTRIES],
    [`cuMemcpy3DBatchAsync_v2 ${BATCH_3D} 0 7`, ...BATCH_3D_ENTRIES],
    // The bytes beside a narrow value are padding.
    ["cuMemsetD8_v2 10 0xffff05 6", "fill stream=1 to=10 bytes=6 rows=1 value=5 width=1 isBlocking=1"],
    ["cuMemsetD32Async 12 5u 6 7", "fill stream=7 to=12 bytes=24 rows=1 value=5 width=4"],
    ["cuMemsetD2D16Async 10 64 5u 6 3 7", "fill stream=7 to=10 bytes=12 rows=3 pitch=64 value=5 width=2"],
  ],
  order: [
    ["cuStreamCreate [7] 0u", "create-stream id=7 isBlocking=1"],
    ["cuStreamCreateWithPriority [8] 1u 2u", "create-stream id=8"],
    ["cuEventRecord 5 7", "record stream=7 event=5"],
    ["cuStreamWaitEvent 8 5 0u", "wait stream=8 event=5"],
    ["cuStreamQuery 7 !600"],
    ["cuStreamQuery 7", "sync-stream stream=7"],
    ["cuEventQuery 5 !600"],
    ["cuEventSynchronize 5", "sync-event event=5"],
    ["cuEventElapsedTime [0] 5 6", "sync-event event=5", "sync-event event=6"],
    ["cuCtxSynchronize", `sync-context id=${CONTEXT}`],
    ["cuCtxSynchronize_v2 3", "sync-context id=3"],
    ["cuCtxRecordEvent 3 5", "record-context id=3 event=5"],
    ["cuStreamWaitValue32_v2 7 64 9u 1u", "wait-value stream=7 address=64 bytes=4 low=9 flags=1"],
    ["cuStreamWriteValue64_v2 7 64 0x300000009 0u", "write-value stream=7 address=64 bytes=8 low=9 high=3"],
    [
      "cuStreamBatchMemOp_v2 7 2u [2u 64 9 0u 0 0  4u 72 8 2u 0 0] 0u",
      "write-value stream=7 address=64 bytes=4 low=9",
      "wait-value stream=7 address=72 bytes=8 low=8 flags=2",
    ],
    ["cuWaitExternalSemaphoresAsync 0 0 1u 7", "wait-outside stream=7"],
    ["cuEventDestroy_v2 5", "destroy-event event=5"],
    ["cuStreamDestroy_v2 7", "destroy-stream id=7"],
    [END_CONTEXT, `end-context id=${CONTEXT}`],
  ],
  launches: [
    [launch(), `kernel stream=7 name=1 footprint=1 ${POINTER}`],
    [
      `cuLaunchKernelEx [1u 1u 1u 1u 1u 1u 0u 8] ${KERNEL} [[5] [${DEVICE} 6]] 0`,
      `kernel stream=8 name=1 footprint=2 [${4 * DEVICE}]`,
    ],
    [
      `cuLaunchCooperativeKernel ${KERNEL + 1} 0 0 0 0 7 [[${DEVICE}] [0 0]] 1`,
      `kernel stream=7 name=2 footprint=3 ${POINTER}`,
    ],
    [
      `cuLaunchKernel ${KERNEL} 0 0 0 0 7 0 [2 [8] 1 [${DEVICE} ${DEVICE}] 0]`,
      `kernel stream=7 name=1 footprint=4 ${POINTER}`,
    ],
    [`cuLaunchGrid ${KERNEL}`, "other", "hidden-launch"],
  ],
  "stream 0, which is the thread's own in a per-thread call": [
    ["cuStreamSynchronize 0", "sync-stream stream=1"],
    ["cuStreamSynchronize_ptsz 0", "sync-stream stream=2"],
    ["cuStreamSynchronize_ptsz 1", "sync-stream stream=1"],
    ["cuMemcpy_ptds 10 20 30", `copy stream=2 to=10 from=20 bytes=30 ${ONE} isBlocking=1`],
    [launch({ stream: 0 }).replace(" ", "_ptsz "), `kernel stream=2 name=1 footprint=1 ${POINTER}`],
  ],
  "calls that the driver refuses, whatever their pointers": [
    ["cuMemAlloc_v2 0 64 !1", "alloc-device status=1 bytes=64"],
    ["cuMemAllocPitch_v2 8 8 100 3 4u !2", "alloc-device status=2"],
    ["cuMemFree_v2 5 !1", "free status=1 address=5"],
    ["cuEventDestroy_v2 5 !400", "destroy-event event=5", "refused status=400"],
    ["cuStreamDestroy_v2 7 !400", "destroy-stream id=7", "refused status=400"],
    ["cuMemcpyHtoD_v2 10 8 30 !1", `copy status=1 stream=1 to=10 from=8 bytes=30 ${ONE} isBlocking=1`],
    [`cuMemcpy2DAsync_v2 ${ROWS} 7 !1`, `copy status=1 stream=7 ${ROWS_ENTRY}`],
    ["cuMemcpy2D_v2 0 !1", "copy status=1"],
    ["cuMemcpy3D_v2 0x10000 !201", "copy status=201"],
    ["cuMemcpyBatchAsync_v2 8 8 8 2 8 8 2 7 !1", "copy status=1 stream=7"],
    ["cuStreamBatchMemOp_v2 7 2u 8 0u !1", "write-value status=1 stream=7"],
    ["cuLaunchKernel 0 0 0 0 0 7 8 8 !400", "kernel status=400 stream=7"],
    ["cuLaunchKernelEx 0 0 0 0 !1", "kernel status=1 stream=1"],
    ["cuLaunchHostFunc 7 0 0 !1", "callback status=1 stream=7"],
    ["cuGraphAddKernelNode_v2 8 0 0 0 8 !1", "other-node status=1"],
    ["cuGraphExecNodeSetParams 0 0 8 !1", "replace-node status=1"],
    ["cuGraphInstantiateWithParams 8 0 8 !1", "begin-graph", "end-graph", "instantiate status=1"],
    ["cuGraphHostNodeSetParams 0 8 !1", "other-node status=1"],
  ],
};

const DOWNLOAD = `cuMemcpyDtoHAsync_v2 ${HOST} ${DEVICE} 64 7`;

export function callsBehaviour({ play }) {
  test.for(Object.keys(FAMILIES))("%s", (family) => {
    const rows = FAMILIES[family];
    const { end, printed, lines } = play(rows.map(([step]) => step).join(";"));
    expect({ end, printed, lines }).toEqual({ end: 0, printed: [], lines: rows.flatMap((row) => row.slice(1)) });
  });

  test("an entry names its function, thread, place and context", () => {
    const [first, second] = play("cuStreamQuery_ptsz 7; context 5; threads 1 cuStreamQuery 7").all("sync-stream");
    expect(first).toMatchObject({ call: "cuStreamQuery", fields: { thread: 1, context: CONTEXT } });
    expect(first.fields.place).toBeGreaterThan(0);
    expect(second.fields.thread).toBeGreaterThan(1);
  });

  test("an unknown function is logged once", () => {
    const run = play("repeat 3 cuSomethingNew 1 | cuDeviceGetCount [0]");
    expect(run.all("other").map(({ call }) => call)).toEqual(["cuSomethingNew", "cuDeviceGetCount"]);
  });

  test("a host function gets its own arguments, and what it touches is logged", () => {
    const run = play(`${PIN}; cuLaunchHostFunc 7 f ${HOST + 8}; cuStreamAddCallback 7 g 5 0u; cuStreamSynchronize 7`);
    expect(run.printed).toEqual(["host function of 0x100000008", "callback 7 0 0x5"]);
    expect(run.lines.slice(1, 5)).toEqual([
      "callback stream=7 id=1",
      "callback stream=7 id=2",
      `callback-ran id=${2 ** 20}`,
      `callback-ran id=${2 * 2 ** 20}`,
    ]);
    expect(run.read(".touches").map(({ tail }) => tail)).toEqual([[1, HOST + 8, 1], []]);
  });

  test.for([
    ["is seen while a download is pending", "", 1],
    ["is not after a wait for its stream", "cuStreamSynchronize 7;", 0],
    ["is after a wait for another", "cuStreamSynchronize 8;", 1],
    ["is not after a wait for its event", "cuEventRecord 5 7; cuEventSynchronize 5;", 0],
    ["is not after a wait for the context", "cuCtxSynchronize;", 0],
    ["is after a free that failed", `cuMemFree_v2 ${HOST} !1; ${DOWNLOAD};`, 1],
    ["is not after a free", `cuMemFreeHost ${HOST}; ${DOWNLOAD};`, 0],
    ["is not once the context has taken the memory along", `${END_CONTEXT}; ${DOWNLOAD};`, 0],
    ["is not after a late free then", `${END_CONTEXT}; cuMemFreeHost ${HOST} !1; ${DOWNLOAD};`, 0],
  ])("the host's load %s", ([, between, seen]) => {
    expect(play(`${PIN}; ${DOWNLOAD}; ${between} load ${HOST}`).all("host-access")).toHaveLength(seen);
  });

  test.for(["cuMemcpyHtoD_v2", "cuMemcpy", "cuMemcpyAsync"])(
    "a kernel may follow a pointer that %s uploads",
    (name) => {
      const accessesAfter = (word) =>
        play(`${PIN}; slow 1; ${name} ${DEVICE} [${word}] 8 7; ${launch()}; store ${HOST}; cuCtxSynchronize`)
          .all("host-access")
          .map(({ fields }) => fields.address);
      expect([accessesAfter(HOST), accessesAfter(5)]).toEqual([[HOST], []]);
    },
  );
}
