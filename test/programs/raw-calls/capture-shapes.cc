// The graphs that captures make, and how captures begin and end.
#include "graph-support.h"

namespace {

struct Scene {
  CUcontext context = start();
  CUstream first = newStream(), second = newStream(), third = newStream();
  CUdeviceptr memory = deviceBytes(256);
  CUgraph graph = nullptr;

  void work(CUstream stream) { MUST(cuMemsetD8Async(memory, 1, 4, stream)); }
  void sayEnd(const char* what) {
    graph = newGraph();
    const CUresult status = cuStreamEndCapture(first, &graph);
    printf("%s -> %d, has graph %d, states %d %d\n", what, status, !!graph, stateOf(first), stateOf(second));
    if (!status) sayShape(what, graph);
  }
};

CUgraph sayEnds(const char* what, CUstream stream) {
  CUstreamCaptureStatus state;
  CUgraph graph;
  const CUgraphNode* ends;
  size_t count;
  MUST(cuStreamGetCaptureInfo(stream, &state, nullptr, &graph, &ends, nullptr, &count));
  sayNodes(what, graph, ends, count);
  return graph;
}

}  // namespace

SECTION(beginAndEnd) {
  Scene s;
  auto mode = static_cast<CUstreamCaptureMode>(3);
  SAY(cuStreamBeginCapture(s.first, mode));
  SAY(cuThreadExchangeStreamCaptureMode(&mode)), SAY(mode), SAY(cuThreadExchangeStreamCaptureMode(&mode)), SAY(mode);
  SAY(cuStreamIsCapturing(s.first, nullptr));
  s.sayEnd("not begun");
  begin(s.first);
  SAY(cuStreamBeginCapture(s.first, CU_STREAM_CAPTURE_MODE_GLOBAL));
  s.sayEnd("empty");
  begin(s.first);
  SAY(cuStreamEndCapture(s.first, nullptr));
  s.sayEnd("after an end with no result");
  begin(s.first);
  follow(s.second, s.first);
  SAY(cuStreamBeginCapture(s.second, CU_STREAM_CAPTURE_MODE_GLOBAL));
  SAY(cuStreamEndCapture(s.second, &s.graph));
  SAY(stateOf(s.first)), SAY(stateOf(s.second));
  SAY(cuStreamEndCapture(s.second, &s.graph));
  SAY(cuStreamBeginCapture(s.first, CU_STREAM_CAPTURE_MODE_GLOBAL));
  s.sayEnd("after an end on a fork");
  SAY(callOf(10000, "cuStreamBeginCapture", s.first));
  CUdeviceptr made;
  SAY(cuMemAlloc(&made, 4));
  s.sayEnd("first version");
}

SECTION(forks) {
  Scene s;
  begin(s.first), s.work(s.first), follow(s.second, s.first);
  s.sayEnd("idle fork");
  begin(s.first), s.work(s.first), follow(s.second, s.first), s.work(s.first);
  s.sayEnd("idle fork, left behind");
  begin(s.first), follow(s.second, s.first), s.work(s.second);
  s.sayEnd("not joined");
  begin(s.first), follow(s.second, s.first), s.work(s.second), follow(s.first, s.second), s.work(s.second);
  s.sayEnd("work after the join");
  begin(s.first), follow(s.second, s.first), s.work(s.second), cuStreamSynchronize(s.second);
  s.sayEnd("ruined and not joined");
  begin(s.first), s.work(s.first), follow(s.second, s.first), s.work(s.second), follow(s.first, s.second);
  sayEnds("join of a descendant", s.first);
  s.work(s.first), follow(s.first, s.second);
  sayEnds("join of an ancestor", s.first);
  s.work(s.first), follow(s.first, s.first), s.work(s.first);
  s.sayEnd("redundant joins");
  begin(s.first), s.work(s.first), follow(s.second, s.first), follow(s.third, s.first);
  s.work(s.third), s.work(s.second), s.work(s.first), follow(s.second, s.third), follow(s.first, s.second);
  sayEnds("three branches", s.first);
  s.work(s.first);
  s.sayEnd("three branches");
  begin(s.first), begin(s.second);
  const CUevent event = newEvent();
  MUST(cuEventRecord(event, s.second));
  SAY(cuStreamWaitEvent(s.first, event, 0));
  s.sayEnd("merged");
  SAY(cuStreamEndCapture(s.second, &s.graph));
}

SECTION(destroyedStreams) {
  Scene s;
  begin(s.first), follow(s.third, s.first), s.work(s.third), follow(s.first, s.third);
  SAY(cuStreamDestroy(s.third));
  s.sayEnd("joined fork");
  s.third = newStream();
  begin(s.first), follow(s.third, s.first), s.work(s.third);
  SAY(cuStreamDestroy(s.third));
  s.sayEnd("fork not joined");
  begin(s.first), follow(s.second, s.first);
  SAY(cuStreamDestroy(s.first));
  SAY(stateOf(s.second));
  SAY(cuMemAlloc(&s.memory, 4));
}

SECTION(information) {
  Scene s;
  const auto say = [&](const char* what, CUstream stream) {
    CUstreamCaptureStatus state;
    cuuint64_t id = 777;
    CUgraph graph = reinterpret_cast<CUgraph>(8);
    const CUgraphNode* ends = reinterpret_cast<CUgraphNode*>(8);
    const CUgraphEdgeData* edges = reinterpret_cast<CUgraphEdgeData*>(8);
    size_t count = 777;
    const CUresult status = cuStreamGetCaptureInfo(stream, &state, &id, &graph, &ends, &edges, &count);
    const auto kind = [](const void* each) { return !each ? "null" : addressOf(each) == 8 ? "kept" : "set"; };
    printf("%s -> %d, state %d, id %s, graph %s, ends %s, edges %s, count %zu\n", what, status, state,
           id == 777 ? "kept" : id ? "set" : "0", kind(graph), kind(ends), kind(edges), count);
  };
  say("none", s.first);
  begin(s.first);
  say("begun", s.first);
  s.work(s.first);
  say("one node", s.first);
  CUstreamCaptureStatus state;
  const CUgraphNode* ends;
  const CUgraphEdgeData* edges;
  size_t count;
  cuuint64_t id, forksId;
  SAY(cuStreamGetCaptureInfo(s.first, nullptr, &id, nullptr, nullptr, nullptr, nullptr));
  SAY(cuStreamGetCaptureInfo(s.first, &state, nullptr, nullptr, &ends, nullptr, nullptr));
  SAY(cuStreamGetCaptureInfo(s.first, &state, nullptr, nullptr, nullptr, &edges, &count));
  SAY(cuStreamGetCaptureInfo(s.first, &state, nullptr, nullptr, nullptr, nullptr, &count));
  follow(s.second, s.first);
  SAY(callOf(10010, "cuStreamGetCaptureInfo", s.first, &state, &id));
  SAY(callOf(11030, "cuStreamGetCaptureInfo", s.second, &state, &forksId, &s.graph, &ends, &count));
  SAY(id == forksId), SAY(count);
  cuStreamSynchronize(s.first);
  say("ruined", s.first);
  SAY(cuStreamUpdateCaptureDependencies(s.first, nullptr, nullptr, 0, 1));
}

SECTION(changedDependencies) {
  Scene s;
  CUgraphNode foreign = addEmpty(newGraph());
  SAY(cuStreamUpdateCaptureDependencies(s.first, nullptr, nullptr, 0, 0));
  begin(s.first), s.work(s.first);
  const CUgraph graph = sayEnds("at first", s.first);
  CUgraphNode own = addEmpty(graph), twice[] = {own, own};
  SAY(cuStreamUpdateCaptureDependencies(s.first, &own, nullptr, 1, 2));
  SAY(cuStreamUpdateCaptureDependencies(s.first, nullptr, nullptr, 1, 0));
  SAY(cuStreamUpdateCaptureDependencies(s.first, &foreign, nullptr, 1, 0));
  SAY(cuStreamUpdateCaptureDependencies(s.first, twice, nullptr, 2, 0));
  SAY(callOf(11030, "cuStreamUpdateCaptureDependencies", s.first, &own, size_t{1}, 0));
  sayEnds("added", s.first);
  s.work(s.first);
  s.sayEnd("added");
  begin(s.first), s.work(s.first);
  SAY(cuStreamUpdateCaptureDependencies(s.first, nullptr, nullptr, 0, 1));
  s.work(s.first);
  s.sayEnd("cut off");
  begin(s.first), s.work(s.first), addEmpty(sayEnds("before a loose node", s.first));
  s.sayEnd("loose node");
  begin(s.first), s.work(s.first);
  s.graph = sayEnds("before a loose successor", s.first);
  addEmpty(s.graph, nodesOf(s.graph));
  s.sayEnd("loose successor");
}

SECTION(graphOfAnOpenCapture) {
  Scene s;
  begin(s.first, 2), s.work(s.first), s.work(s.first);
  CUgraph graph = sayEnds("ends", s.first), clone;
  CUgraphExec instance;
  CUgraphNode node;
  const Nodes nodes = nodesOf(graph);
  SAY(cuGraphClone(&clone, graph));
  SAY(cuGraphInstantiate(&instance, graph, 0));
  SAY(cuGraphAddChildGraphNode(&node, newGraph(), nullptr, 0, graph));
  SAY(cuStreamBeginCaptureToGraph(s.second, graph, nullptr, nullptr, 0, CU_STREAM_CAPTURE_MODE_RELAXED));
  SAY(cuGraphRemoveDependencies(graph, &nodes[0], &nodes[1], nullptr, 1));
  SAY(cuGraphDestroyNode(nodes[0]));
  SAY(cuGraphDestroy(graph));
  s.sayEnd("afterwards");
}

SECTION(intoAGraph) {
  Scene s;
  const CUgraph graph = newGraph();
  const CUgraphNode root = addEmpty(graph), foreign = addEmpty(newGraph());
  const auto mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  addEmpty(graph);
  SAY(cuStreamBeginCaptureToGraph(s.first, graph, nullptr, nullptr, 1, mode));
  SAY(cuStreamBeginCaptureToGraph(s.first, graph, &foreign, nullptr, 1, mode));
  SAY(cuStreamBeginCaptureToGraph(s.first, graph, &root, nullptr, 1, mode));
  s.work(s.first);
  s.sayEnd("beside a loose node");
  SAY(s.graph == graph);
  SAY(cuStreamBeginCaptureToGraph(s.first, graph, nullptr, nullptr, 0, mode));
  s.work(s.first);
  SAY(cuStreamEndCapture(s.first, nullptr));
  sayShape("twice", graph);
  SAY(cuStreamBeginCaptureToGraph(s.first, nullptr, nullptr, nullptr, 0, mode));
  s.sayEnd("no graph");
  SAY(cuStreamBeginCaptureToGraph(s.first, graph, nullptr, nullptr, 0, mode));
  follow(s.second, s.first), s.work(s.second);
  s.sayEnd("not joined");
}

SECTION(capturedBytes) {
  Scene s;
  unsigned char *pinned = pinnedBytes(256, 3), *pageable = pageableBytes(256, 5), *back = pageableBytes(256, 9);
  std::atomic<int> runs{0};
  const CUevent event = newEvent();
  begin(s.first);
  MUST(cuMemcpyHtoDAsync(s.memory, pinned, 64, s.first));
  MUST(cuMemcpyHtoDAsync(s.memory + 64, pageable, 64, s.first));
  MUST(cuMemsetD16Async(s.memory + 128, 0x1234, 8, s.first));
  MUST(cuMemsetD2D32Async(s.memory + 160, 16, 0x12345678, 2, 3, s.first));
  MUST(cuStreamWriteValue32(s.first, s.memory + 240, 77, 0));
  MUST(cuStreamWaitValue32(s.first, s.memory + 240, 77, 0));
  MUST(cuLaunchHostFunc(s.first, count, &runs));
  MUST(cuEventRecordWithFlags(event, s.first, CU_EVENT_RECORD_EXTERNAL));
  MUST(cuStreamWaitEvent(s.first, event, CU_EVENT_WAIT_EXTERNAL));
  MUST(cuMemcpyDtoHAsync(back, s.memory, 256, s.first));
  MUST(cuMemcpyAsync(addressOf(pinned + 128), addressOf(back), 32, s.first));
  s.sayEnd("every kind");
  sayDeviceBytes("before", s.memory, 256);
  const CUgraphExec instance = instanceOf(s.graph);
  pinned[0] = pageable[0] = 99;
  SAY(run(instance)), SAY(run(instance)), SAY(runs);
  sayBytes("pageable", back, 256), sayBytes("pinned", pinned, 256);
}
