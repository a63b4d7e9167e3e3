// What a launch waits for, and what waits for it.
#include "graph-support.h"

namespace {

// Whether the call had returned while the gate was still shut.
template <class Call>
int returnsBefore(Gate& gate, Call call) {
  std::atomic<int> hasReturned{0};
  int wasEarly;
  std::thread opener([&] { wasEarly = soon(hasReturned), gate.open(); });
  MUST(call());
  hasReturned = 1;
  opener.join();
  MUST(cuCtxSynchronize());
  return wasEarly;
}

}  // namespace

SECTION(launchesInOrder) {
  start();
  const CUstream first = newStream(), second = newStream();
  const CUgraph graph = graphOf(fillOf(deviceBytes(8), 1, 8));
  const CUgraphExec instance = instanceOf(graph), twin = instanceOf(graph), empty = instanceOf(newGraph());
  Gate gate(first);
  SAY(cuGraphLaunch(empty, first)), SAY(cuGraphLaunch(empty, second)), SAY(cuStreamSynchronize(second));
  SAY(cuGraphLaunch(instance, first)), SAY(cuGraphLaunch(twin, second)), SAY(cuStreamSynchronize(second));
  SAY(cuGraphLaunch(instance, second));
  usleep(20000);
  SAY(cuStreamQuery(second));
  SAY(returnsBefore(gate, [&] { return cuGraphExecDestroy(instance); }));
}

SECTION(branches) {
  start();
  static std::atomic<int> isOpen{0};
  unsigned char* pinned = pinnedBytes(8);
  const CUgraph graph = newGraph();
  const CUevent free = newEvent(), held = newEvent();
  const CUgraphNode gate = addHost(graph, hold, &isOpen), beside = add(graph, fillOf(addressOf(pinned), 9, 4));
  const CUgraphNode behind = add(graph, fillOf(addressOf(pinned + 4), 9, 4), {gate});
  CUgraphNode node;
  MUST(cuGraphAddEventRecordNode(&node, graph, &beside, 1, free));
  MUST(cuGraphAddEventRecordNode(&node, graph, &behind, 1, held));
  const CUstream stream = newStream();
  SAY(cuGraphLaunch(instanceOf(graph), stream));
  usleep(100000);
  SAY(cuEventQuery(free)), SAY(cuEventQuery(held)), SAY(cuStreamQuery(stream));
  sayBytes("while held", pinned, 8);
  isOpen = 1;
  SAY(cuEventSynchronize(held));
  sayBytes("afterwards", pinned, 8);
}

SECTION(waitNodes) {
  start();
  const CUstream first = newStream(), second = newStream();
  const CUevent event = newEvent();
  const CUgraph graph = newGraph();
  CUgraphNode node;
  MUST(cuGraphAddEventWaitNode(&node, graph, nullptr, 0, event));
  add(graph, fillOf(deviceBytes(8), 1, 8), {node});
  const CUgraphExec instance = instanceOf(graph);
  SAY(run(instance));
  Gate gate(first);
  MUST(cuEventRecord(event, first));
  SAY(cuGraphLaunch(instance, second));
  MUST(cuEventRecord(event, newStream()));
  usleep(20000);
  SAY(cuStreamQuery(second));
  gate.open();
  SAY(cuStreamSynchronize(second));
  begin(first);
  MUST(cuEventRecord(event, first));
  end(first);
  SAY(cuGraphLaunch(instance, second));
  const CUgraph recording = newGraph();
  MUST(cuGraphAddEventRecordNode(&node, recording, nullptr, 0, event));
  SAY(run(instanceOf(recording))), SAY(cuEventQuery(event));
}

SECTION(hostMemory) {
  start();
  const CUstream stream = newStream();
  const CUdeviceptr memory = deviceBytes(8);
  unsigned char *pageable = pageableBytes(8, 2), *pinned = pinnedBytes(16, 3);
  for (unsigned char* source : {pageable, pinned}) {
    const CUgraphExec instance = instanceOf(graphOf(copyOf(memory, addressOf(source), 8)));
    Gate gate(stream);
    SAY(returnsBefore(gate, [&] {
      source[0] = 50;
      const CUresult status = cuGraphLaunch(instance, stream);
      source[0] = 60;
      return status;
    }));
    sayDeviceBytes("uploaded", memory, 8);
  }
  for (const auto& copy : {copyOf(addressOf(pageable), memory, 8), copyOf(addressOf(pinned), memory, 8),
                           copyOf(addressOf(pinned + 8), addressOf(pinned), 8), copyOf(addressOf(pinned), addressOf(pageable), 8)}) {
    const CUgraphExec instance = instanceOf(graphOf(copy));
    Gate gate(stream);
    SAY(returnsBefore(gate, [&] { return cuGraphLaunch(instance, stream); }));
  }
}

SECTION(throughPageableMemory) {
  start();
  const CUdeviceptr from = deviceBytes(8, 1), to = deviceBytes(8, 2), pageable = addressOf(pageableBytes(8, 3));
  const CUgraph graph = newGraph();
  add(graph, copyOf(to, pageable, 8), {add(graph, copyOf(pageable, from, 8))});
  SAY(run(instanceOf(graph)));
  sayDeviceBytes("down and up", to, 8);
}

SECTION(staleAddresses) {
  start();
  const CUdeviceptr keeper = deviceBytes(256), old = deviceBytes(256);
  const CUgraph graph = graphOf(fillOf(old, 9, 8));
  const CUgraphExec instance = instanceOf(graph);
  MUST(cuMemFree(old));
  const CUdeviceptr next = deviceBytes(256);
  SAY(next == old && next != keeper), SAY(run(instance));
  sayDeviceBytes("the new owner", next, 256);
}

SECTION(fromAHostNode) {
  start();
  static CUresult status;
  const CUgraph graph = newGraph();
  addHost(graph, [](void*) { status = cuStreamQuery(nullptr); }, nullptr);
  SAY(run(instanceOf(graph))), SAY(status != CUDA_SUCCESS);
}
