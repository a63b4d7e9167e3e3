// Captured work that is wrong in itself, and the call that notices.
#include <functional>

#include "graph-support.h"

namespace {

void sayFate(const char* what, CUstream stream, const std::function<CUresult()>& call) {
  CUgraph graph;
  CUgraphExec instance;
  begin(stream);
  printf("%s -> %d", what, call());
  const CUresult status = cuStreamEndCapture(stream, &graph);
  printf(", end %d", status);
  if (!status) printf(", nodes %zu, instantiation %d", nodesOf(graph).size(), cuGraphInstantiate(&instance, graph, 0));
  puts("");
}
#define SAY_FATE(...) sayFate(#__VA_ARGS__, stream, [&] { return __VA_ARGS__; })

}  // namespace

SECTION(wrongFills) {
  start();
  const CUstream stream = newStream();
  const CUdeviceptr memory = deviceBytes(256);
  SAY_FATE(cuMemsetD8Async(memory, 1, 257, stream));
  SAY_FATE(cuMemsetD8Async(memory, 1, 1 << 30, stream));
  SAY_FATE(cuMemsetD32Async(memory + 1, 1, 4, stream));
  SAY_FATE(cuMemsetD2D8Async(memory, 2, 1, 4, 2, stream));
  SAY_FATE(cuMemsetD8Async(0, 1, 4, stream));
  SAY_FATE(cuMemsetD8Async(addressOf(pageableBytes(8)), 1, 4, stream));
}

SECTION(wrongCopies) {
  start();
  const CUstream stream = newStream();
  const CUdeviceptr memory = deviceBytes(256), other = deviceBytes(1024);
  unsigned char* pinned = pinnedBytes(1024);
  SAY_FATE(cuMemcpyDtoDAsync(memory, other, 257, stream));
  SAY_FATE(cuMemcpyAsync(other, memory, 257, stream));
  SAY_FATE(cuMemcpyHtoDAsync(memory, pinned, 257, stream));
  SAY_FATE(cuMemcpyDtoDAsync(0, other, 4, stream));
  const auto narrow = copyOf(memory, other, 8, 2, 4);
  SAY_FATE(cuMemcpy3DAsync(&narrow, stream));
}

SECTION(otherWrongWork) {
  start();
  const CUstream stream = newStream();
  const CUdeviceptr memory = deviceBytes(256);
  CUdeviceptr made;
  SAY_FATE(cuStreamWriteValue32(stream, memory + 1, 1, 0));
  SAY_FATE(cuStreamWriteValue32(stream, 0, 1, 0));
  SAY_FATE(cuEventRecord(nullptr, stream));
  SAY_FATE(cuStreamWaitEvent(stream, nullptr, 0));
  SAY_FATE(cuMemAllocAsync(&made, 1ull << 60, stream));
  SAY_FATE(cuLaunchHostFunc(stream, nullptr, nullptr));
}

// With a copy in place of the fill, the driver crashes.
SECTION(freedBeforeInstantiation) {
  start();
  const CUdeviceptr memory = deviceBytes(256);
  const CUgraph filling = graphOf(fillOf(memory, 1, 8));
  MUST(cuMemFree(memory));
  CUgraphExec instance;
  SAY(cuGraphInstantiate(&instance, filling, 0));
}

SECTION(externalWaitForACapturedEvent) {
  start();
  const CUstream stream = newStream(), fork = newStream();
  const CUdeviceptr memory = deviceBytes(256);
  const CUevent event = newEvent();
  begin(stream), follow(fork, stream);
  MUST(cuMemsetD8Async(memory, 1, 4, fork));
  MUST(cuEventRecord(event, fork));
  SAY(cuStreamWaitEvent(stream, event, CU_EVENT_WAIT_EXTERNAL));
  follow(stream, fork);
  sayShape("captured", end(stream));
}
