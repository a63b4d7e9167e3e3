// The runtime's streams, events, captures and graphs, without kernels.
#include "runtime.h"

static void count(void* counter) { ++*static_cast<std::atomic<int>*>(counter); }

static void countOnStream(cudaStream_t, cudaError_t, void* counter) { count(counter); }
static void ignore(void*) {}

SECTION(streams_and_events) {
  cudaStream_t stream;
  cudaEvent_t first, second, untimed;
  unsigned flags;
  int value;
  float milliseconds;
  std::atomic<int> calls{0};
  SAY(cudaStreamCreate(nullptr));
  SAY(cudaStreamCreateWithFlags(&stream, 8));
  SAY(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -1));
  SAY(cudaStreamGetFlags(stream, &flags), flags);
  SAY(cudaStreamGetPriority(stream, &value), value);
  SAY(cudaStreamGetDevice(stream, &value), value);
  SAY(cudaEventCreate(nullptr));
  SAY(cudaEventCreateWithFlags(&first, 64));
  SAY(cudaEventCreate(&first));
  SAY(cudaEventCreate(&second));
  SAY(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SAY(cudaEventElapsedTime(&milliseconds, first, second));
  SAY(cudaEventRecord(first, stream));
  Gate gate(stream);
  SAY(cudaEventRecordWithFlags(second, stream, 0));
  SAY(cudaEventRecord(untimed, stream));
  SAY(cudaEventQuery(second));
  SAY(cudaEventElapsedTime(&milliseconds, first, second));
  SAY(cudaStreamWaitEvent(cudaStreamPerThread, second));
  SAY(cudaLaunchHostFunc(cudaStreamPerThread, count, &calls));
  SAY(cudaStreamAddCallback(stream, countOnStream, &calls, 0));
  SAY(cudaStreamAddCallback(stream, countOnStream, &calls, 1));
  SAY(calls);
  gate.open();
  SAY(cudaEventSynchronize(second));
  SAY(cudaDeviceSynchronize());
  SAY(calls);
  SAY(cudaEventElapsedTime(&milliseconds, first, second));
  SAY(cudaEventElapsedTime(&milliseconds, first, untimed));
  SAY(cudaEventElapsedTime(nullptr, first, second));
  SAY(cudaEventRecord(nullptr, stream));
  SAY(cudaEventDestroy(nullptr));
  SAY(cudaEventDestroy(first));
  SAY(cudaStreamDestroy(nullptr));
  SAY(cudaStreamDestroy(stream));
}

SECTION(captures) {
  char *device = onDevice(64), *host = onHost(64, 2);
  const auto stream = runtimeStream();
  cudaGraph_t graph, seen;
  cudaGraphExec_t executable;
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t* last;
  size_t number;
  const auto askOfCapture = [&] {
#if CUDART_VERSION < 13000
    return cudaStreamGetCaptureInfo(stream, &status, nullptr, &seen, &last, &number);
#else
    return cudaStreamGetCaptureInfo(stream, &status, nullptr, &seen, &last, nullptr, &number);
#endif
  };
  SAY(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  SAY(cudaStreamEndCapture(stream, &graph));
  SAY(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  SAY(cudaStreamIsCapturing(stream, &status), status);
  SAY(cudaMemsetAsync(device, 9, 8, stream));
  SAY(cudaMemcpyAsync(host + 1, device, 16, kDown, stream));
  SAY(cudaMemcpyAsync(host + 40, host, 8, kOnHost, stream));
  SAY(cudaMemcpyAsync(host, device, 0, kDown, stream));

  SAY(askOfCapture());
  SAY(number);
  SAY(cudaStreamEndCapture(stream, &graph));
  SAY(graph == seen);
  SAY(cudaGraphGetNodes(graph, nullptr, &number), number);
  SAY(cudaGraphInstantiate(&executable, graph));
  SAY(cudaGraphUpload(executable, stream));
  SAY(cudaGraphLaunch(executable, stream));
  SAY(cudaStreamSynchronize(stream));
  sayBytes("host", host, 64);
}

#define SAY_IN_CAPTURE(...)                                                            \
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)), SAY(__VA_ARGS__), \
      SAY(cudaStreamEndCapture(stream, &graph))

SECTION(what_spoils_a_capture) {
  const auto stream = runtimeStream();
  cudaGraph_t graph;

  char* memory;
  SAY_IN_CAPTURE(cudaMalloc(&memory, 64));
  SAY_IN_CAPTURE(cudaMalloc(&memory, 0));
  SAY_IN_CAPTURE(cudaMallocHost(&memory, 0));
  SAY_IN_CAPTURE(cudaMallocManaged(&memory, 0));
  SAY_IN_CAPTURE(cudaFree(nullptr));
  SAY_IN_CAPTURE(cudaFreeHost(nullptr));
  SAY_IN_CAPTURE(cudaSetDevice(0));

  SAY_IN_CAPTURE(cudaDeviceSynchronize());
}

SECTION(copy_nodes) {
  char *device = onDevice(256), *host = onHost(256, 2);
  const auto graph = runtimeGraph();
  cudaGraphNode_t fill, copy, spare;
  cudaGraphExec_t executable;
  cudaMemsetParams filling{device, 0, 7, 2, 4, 1};
  cudaMemcpy3DParms seen;
  const auto sayCopy = [&] {
    SAY(cudaGraphMemcpyNodeGetParams(copy, &seen));
    printf("kind %d, extent %zu %zu %zu, from %td %zu %zu %zu, to %td %zu %zu %zu\n", seen.kind, seen.extent.width,
           seen.extent.height, seen.extent.depth, static_cast<char*>(seen.srcPtr.ptr) - device, seen.srcPtr.pitch,
           seen.srcPtr.xsize, seen.srcPtr.ysize, static_cast<char*>(seen.dstPtr.ptr) - host, seen.dstPtr.pitch,
           seen.dstPtr.xsize, seen.dstPtr.ysize);
  };
  SAY(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, nullptr));
  SAY(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
  SAY(cudaGraphAddMemcpyNode(&spare, graph, nullptr, 0, nullptr));
  SAY(cudaGraphAddMemcpyNode1D(&spare, graph, nullptr, 0, host, device, 16, kNoDirection));
  SAY(cudaGraphAddMemcpyNode1D(&spare, graph, nullptr, 0, host, device, 0, kDown));
  SAY(cudaGraphAddMemcpyNode1D(&spare, graph, nullptr, 0, nullptr, device, 16, kDown));
  SAY(cudaGraphAddMemcpyNode1D(&copy, graph, &fill, 1, host + 1, device, 16, kDown));
  sayCopy();
  SAY(cudaGraphMemcpyNodeSetParams1D(copy, host + 2, device + 1, 20, kInferred));
  sayCopy();
  SAY(cudaGraphMemcpyNodeGetParams(fill, &seen));
  SAY(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  SAY(cudaGraphExecMemcpyNodeSetParams1D(executable, copy, host + 3, device + 2, 24, kInferred));
  SAY(filling.value = 8, cudaGraphExecMemsetNodeSetParams(executable, fill, &filling));
  SAY(cudaGraphLaunch(executable, nullptr));
  SAY(cudaDeviceSynchronize());
  sayBytes("host", host, 256);
  const cudaMemcpy3DParms rows{nullptr, {}, {device, 16, 9, 4}, nullptr, {}, {host, 32, 9, 3}, {5, 2, 2}, kDown};
  SAY(cudaGraphMemcpyNodeSetParams(copy, &rows));
  sayCopy();
}

SECTION(nodes_of_any_type) {
  char *device = onDevice(64), *host = onHost(64, 2);
  const auto graph = runtimeGraph();
  std::atomic<int> calls{0};
  cudaGraphNode_t nodes[5];
  cudaGraphExec_t executable;
  cudaGraphNodeParams allocation{}, fill{}, copy{}, call{}, release{};
  allocation.type = cudaGraphNodeTypeMemAlloc;
  allocation.alloc.poolProps.allocType = cudaMemAllocationTypePinned;
  allocation.alloc.poolProps.location = {cudaMemLocationTypeDevice, 0};
  allocation.alloc.bytesize = 64;
  SAY(addAnyNode(nodes, graph, nullptr, nullptr));
  SAY(addAnyNode(nodes, graph, nullptr, &allocation));
  void* scratch = allocation.alloc.dptr;
  fill.type = cudaGraphNodeTypeMemset;
  fill.memset = {scratch, 0, 5, 1, 64, 1};
  SAY(addAnyNode(nodes + 1, graph, nodes, &fill));
  copy.type = cudaGraphNodeTypeMemcpy;
  copy.memcpy.copyParams = {nullptr, {}, {scratch, 64, 64, 1}, nullptr, {}, {device, 64, 64, 1}, {8, 1, 1}, kAcross};
  SAY(addAnyNode(nodes + 2, graph, nodes + 1, &copy));
  call.type = cudaGraphNodeTypeHost;
  call.host = {count, &calls};
  SAY(addAnyNode(nodes + 3, graph, nodes + 2, &call));
  release.type = cudaGraphNodeTypeMemFree;
  release.free.dptr = scratch;
  SAY(addAnyNode(nodes + 4, graph, nodes + 3, &release));
  SAY(fill.memset.value = 6, cudaGraphNodeSetParams(nodes[1], &fill));
  SAY(cudaGraphInstantiate(&executable, graph));
  SAY(copy.memcpy.copyParams.extent.width = 10, cudaGraphExecNodeSetParams(executable, nodes[2], &copy));
  SAY(cudaGraphLaunch(executable, nullptr));
  SAY(cudaMemcpy(host, device, 64, kDown));
  sayBytes("host", host, 64);
  SAY(calls);
}

SECTION(edges_and_updates) {
  const auto graph = runtimeGraph();
  cudaGraph_t clone;
  cudaGraphNode_t first, second, from, to;
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo outcome;
  cudaUserObject_t object;
  size_t number = 1;
#if CUDART_VERSION < 13000
#define NO_EDGE_DATA
#else
#define NO_EDGE_DATA nullptr,
#endif
  SAY(cudaGraphCreate(&clone, 1));
  SAY(cudaGraphAddEmptyNode(&first, graph, nullptr, 0));
  SAY(cudaGraphAddEmptyNode(&second, graph, nullptr, 0));
  SAY(cudaGraphAddDependencies(graph, &first, &second, NO_EDGE_DATA 1));
  SAY(cudaGraphAddDependencies(graph, &first, &second, NO_EDGE_DATA 1));
  SAY(cudaGraphGetEdges(graph, &from, &to, NO_EDGE_DATA & number));
  SAY(from == first && to == second);
  SAY(cudaGraphNodeGetDependencies(second, nullptr, NO_EDGE_DATA & number), number);
  SAY(cudaGraphNodeGetDependentNodes(second, nullptr, NO_EDGE_DATA & number), number);
  SAY(cudaGraphClone(&clone, graph));
  SAY(cudaGraphInstantiate(&executable, graph));
  SAY(cudaGraphExecUpdate(executable, clone, &outcome));
  SAY(cudaGraphRemoveDependencies(graph, &first, &second, NO_EDGE_DATA 1));
  SAY(cudaGraphExecUpdate(executable, graph, &outcome));
  SAY(outcome.result);
  SAY(cudaUserObjectCreate(&object, nullptr, ignore, 1, cudaUserObjectNoDestructorSync));
  SAY(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  SAY(cudaGraphExecDestroy(executable));
  SAY(cudaGraphDestroy(graph));
  SAY(cudaGraphDestroy(nullptr));
  SAY(cudaGraphLaunch(nullptr, nullptr));
}
