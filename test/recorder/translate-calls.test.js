import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { IN_LIBRARY, kindsOf, LEGACY, PAGE, Program } from "./translate/program.js";

describe("a call that fails", () => {
  const status = 1;
  test.each([
    ["frees twice", (p, address) => [0, 1].map((each) => p.free(address, { status: each })), ["double-free"]],
    ["frees the middle", (p, address) => p.free(address + 8, { status }), ["invalid-free"]],
    ["frees a wild pointer", (p) => p.free(-1, { status }), ["invalid-free"]],
    ["copies too much", (p, address) => p.copy(LEGACY, address, 0x5000, 2000, { status }), ["out-of-bounds"]],
    ["fills freed memory", (p, at) => (p.free(at), p.fill(LEGACY, at, 8, { status })), ["use-after-free"]],
    ["fills off a boundary", (p, at) => p.fill(LEGACY, at + 1, 8, { width: 4, status }), ["misaligned"]],
    [
      "hints at plain memory",
      (p, address) => p.call("hint:cuMemAdvise", { address, bytes: 8, status }),
      ["not-managed"],
    ],
    ["has no fields", (p) => p.call("copy:cuMemcpyBatchAsync", { status }), ["invalid-call"]],
    ["is a library's", (p) => p.call("kernel:cuLaunchKernel", { status, place: IN_LIBRARY }), ["failed-call"]],
    ["is a library's trial", (p) => p.alloc(8, { status, place: IN_LIBRARY }), []],
    ["finds no memory", (p) => p.alloc(2 ** 40, { status: 2, address: 0 }), ["failed-call"]],
    ["comes as the program exits", (p, address) => p.free(address, { status: 4 }), []],
    ["destroys twice", (p) => p.call("refused:cuEventDestroy_v2", { status: 400 }), ["invalid-call"]],
    ["has no context", (p, address) => p.free(address, { status: 201 }), ["failed-call"]],
    ["has no context, twice", (p, at) => [201, 201, 0].map((each) => p.free(at, { status: each })), ["failed-call"]],
    [
      "has no context, unlike the next line",
      (p, at) => (p.free(at, { status: 201 }), p.place++, p.sync()),
      ["failed-call"],
    ],
    ["gets a context and is made again", (p, at) => [201, 0].map((each) => p.free(at, { status: each })), []],
    ["has no context in a library", (p, address) => p.free(address, { status: 201, place: IN_LIBRARY }), []],
    ["is not allowed in a capture", (p) => p.alloc(8, { status: 900 }), ["illegal-in-capture"]],
  ])("%s", (_, fail, kinds) => expect(kindsOf((p) => fail(p, p.alloc()))).toEqual(kinds));

  test("maps where pages are", () => {
    const found = kindsOf((p) => {
      const address = p.alloc(PAGE, { head: "reserve:cuMemAddressReserve" });
      for (const each of [0, 1]) p.call("map:cuMemMap", { address, bytes: PAGE, pages: 16, status: each });
    });
    expect(found).toEqual(["already-mapped"]);
  });

  test("a crash is reported once, at the first launch that did not end", () => {
    const p = new Program();
    for (p.place of [7, 8]) p.kernel(LEGACY, { name: `kernel${p.place}`, neverEnds: true });
    for (p.place of [9, 10]) p.call("sync-context:cuCtxSynchronize", { id: p.context, status: 700 });
    const message = expect.stringContaining("kernel7");
    expect(p.check().findings).toMatchObject([{ kind: "out-of-bounds", sites: ["main.cu:7"], message }]);
  });
});

test.each([
  ["cuMemcpyHtoA_v2", "unmodelled-call"],
  ["cuGraphicsMapResources", "unmodelled-call"],
  ["cuSomethingOfNextYear", "unmodelled-call"],
  ["cuIpcGetMemHandle", "shared-between-processes"],
])("%s is a warning that names it", (call, kind) => {
  const p = new Program();
  p.call(`other:${call}`);
  expect(p.check().warnings).toMatchObject([{ kind, message: expect.stringContaining(call.replace("_v2", "")) }]);
});

/** What programs with CUDA's runtime, PyTorch, torch.compile, cuDNN, CuPy and JAX were seen to call, on CUDA 13.0. */
const SEEN_CALLS = `
  cuCtxGetApiVersion cuCtxGetCurrent cuCtxGetDevice cuCtxGetDevice_v2 cuCtxGetLimit cuCtxGetStreamPriorityRange
  cuCtxSetCurrent cuCtxSynchronize cuCtxSynchronize_v2 cuDeviceGet cuDeviceGetAttribute cuDeviceGetCount
  cuDeviceGetName cuDeviceGetPCIBusId cuDeviceGetUuid cuDevicePrimaryCtxGetState cuDevicePrimaryCtxRelease
  cuDevicePrimaryCtxRetain cuDeviceTotalMem_v2 cuDriverGetVersion cuEventCreate cuEventDestroy_v2
  cuEventElapsedTime_v2 cuEventQuery cuEventRecord cuEventRecordWithFlags cuEventSynchronize cuFuncGetAttribute
  cuFuncSetAttribute cuFuncSetCacheConfig cuGetErrorString cuGetExportTable cuGetProcAddress_v2 cuGraphDestroy
  cuGraphExecDestroy cuGraphGetNodes cuGraphInstantiateWithFlags cuGraphLaunch cuInit cuKernelGetAttribute
  cuKernelGetFunction cuKernelGetName cuKernelSetAttribute cuLaunchHostFunc cuLaunchKernel cuLaunchKernelEx
  cuLibraryGetGlobal cuLibraryGetKernel cuLibraryLoadData cuLibraryUnload cuMemAddressFree cuMemAddressReserve
  cuMemAlloc_v2 cuMemCreate cuMemFreeHost cuMemFree_v2 cuMemGetAllocationGranularity cuMemGetInfo_v2 cuMemHostAlloc
  cuMemHostGetDevicePointer_v2 cuMemMap cuMemRelease cuMemSetAccess cuMemUnmap cuMemcpyDtoDAsync_v2
  cuMemcpyDtoHAsync_v2 cuMemcpyHtoDAsync_v2 cuMemsetD32Async cuMemsetD8Async cuModuleGetFunction
  cuModuleGetLoadingMode cuModuleLoad cuModuleLoadData cuModuleUnload cuOccupancyAvailableDynamicSMemPerBlock
  cuOccupancyMaxActiveBlocksPerMultiprocessor cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
  cuOccupancyMaxActiveClusters cuPointerGetAttribute cuPointerGetAttributes cuStreamBeginCapture_v2 cuStreamCreate
  cuStreamCreateWithPriority cuStreamDestroy_v2 cuStreamEndCapture cuStreamGetCaptureInfo_v3 cuStreamIsCapturing
  cuStreamQuery cuStreamSynchronize cuStreamWaitEvent cuTensorMapEncodeTiled
`
  .trim()
  .split(/\s+/);

test("each call that real programs make has a handler in the recorder, or is harmless", () => {
  const folder = new URL("../../native/recorder/calls/", import.meta.url);
  const source = readdirSync(folder).map((name) => readFileSync(new URL(name, folder), "utf8"));
  const lists = source.join("").match(/"cu\w+[\w ]*"/g);
  const handled = new Set(lists.flatMap((list) => list.match(/\w+/g)));
  expect(handled).toContain("cuLaunchKernel");
  const p = new Program();
  for (const call of SEEN_CALLS) if (!handled.has(call)) p.call(`other:${call}`);
  expect(p.check().warnings).toEqual([]);
});
