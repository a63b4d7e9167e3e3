// The calls that begin and end a capture, and ask about it.
#include "../entry/entry.h"
#include "captures.h"

namespace nogpu {

namespace {

enum CaptureState : int { kNoCapture, kActiveCapture, kRuinedCapture };

void begin(Handle handle, unsigned mode, Graph* graph, const std::vector<Dependency>& dependencies) {
  const auto stream = streamAt(handle);
  require(mode <= kRelaxedCapture);
  refuseIfImplicit(*stream);
  require(!stream->isLegacy(), kCaptureUnsupported);
  require(!stream->capture && !(graph && graph->isBeingCaptured), kIllegalState);
  openCapture(*stream, static_cast<CaptureMode>(mode), graph, dependencies);
}

Status outcomeOf(Capture& capture) {
  if (capture.mode != kRelaxedCapture && capture.thread != thisThread()) return kCaptureWrongThread;
  if (capture.isRuined) return kCaptureInvalidated;
  for (const Handle node : capture.origin->capture->nodes) capture.looseEnds.erase(node);
  for (const Handle node : capture.looseEnds)
    if (nodeAt(node).after.empty()) return kCaptureUnjoined;
  return kSuccess;
}

void describe(Handle handle, int* state, uint64_t* id, Handle* graph, const Handle** nodes, const EdgeData** edges,
              size_t* count) {
  const auto stream = streamAt(handle);
  require(state && (nodes || !edges));
  require(!wouldJoinImplicitly(*stream), kCaptureImplicit);
  const StreamCapture* point = stream->capture.get();
  *state = !point ? kNoCapture : point->capture->isRuined ? kRuinedCapture : kActiveCapture;
  if (*state != kActiveCapture) return;
  if (nodes && !edges)
    for (const EdgeData data : point->edges) require(!data, kLossyQuery);
  storeIfAsked(id, point->capture->id);
  storeIfAsked(graph, point->capture->graph->handle);
  storeIfAsked(nodes, point->nodes.empty() ? nullptr : point->nodes.data());
  storeIfAsked(edges, point->edges.empty() ? nullptr : point->edges.data());
  storeIfAsked(count, point->nodes.size());
}

void changeDependencies(Handle handle, const Handle* nodes, const EdgeData* edges, size_t count, unsigned flags) {
  constexpr unsigned kReplace = 1;
  const auto stream = streamAt(handle);
  require(flags <= kReplace && (nodes || !count));
  require(isCapturing(*stream), kIllegalState);
  StreamCapture& point = *stream->capture;
  std::vector<Dependency> dependencies;
  for (size_t index = 0; index < count; index++) {
    require(nodeAt(nodes[index]).graph == point.capture->graph);
    dependencies.push_back({nodes[index], edges ? edges[index] : 0});
  }
  if (flags != kReplace) return point.add(dependencies);
  // Nodes that the program has dropped from the dependencies need not be joined before the capture ends.
  for (const Handle node : point.nodes) point.capture->looseEnds.erase(node);
  point.set(dependencies);
}

}  // namespace

DRIVER_CALL(cuStreamBeginCapture, Handle stream) { begin(stream, kRelaxedCapture, nullptr, {}); }
DRIVER_CALL(cuStreamBeginCapture_v2, Handle stream, unsigned mode) { begin(stream, mode, nullptr, {}); }

DRIVER_CALL(cuStreamBeginCaptureToGraph, Handle stream, Handle handle, const Handle* nodes, const EdgeData* edges,
            size_t count, unsigned mode) {
  Graph& graph = graphAt(handle);
  begin(stream, mode, &graph, dependenciesIn(graph, nodes, edges, count));
}

DRIVER_CALL(cuStreamEndCapture, Handle handle, Handle* graph) {
  const auto stream = streamAt(handle);
  storeIfAsked(graph, 0);
  refuseIfImplicit(*stream);
  require(stream->capture != nullptr, kIllegalState);
  const auto capture = stream->capture->capture;
  if (capture->origin != stream.get()) ruin(*capture, kCaptureUnmatched);
  const Status status = outcomeOf(*capture);
  closeCapture(capture, status == kSuccess);
  require(status == kSuccess, status);
  storeIfAsked(graph, capture->graph->handle);
}

DRIVER_CALL(cuThreadExchangeStreamCaptureMode, int* mode) { std::swap(given(mode), modeOfThisThread()); }

DRIVER_CALL(cuStreamIsCapturing, Handle stream, int* state) {
  describe(stream, state, nullptr, nullptr, nullptr, nullptr, nullptr);
}

DRIVER_CALL(cuStreamGetCaptureInfo, Handle stream, int* state, uint64_t* id) {
  describe(stream, state, id, nullptr, nullptr, nullptr, nullptr);
}

DRIVER_CALL(cuStreamGetCaptureInfo_v2, Handle stream, int* state, uint64_t* id, Handle* graph, const Handle** nodes,
            size_t* count) {
  describe(stream, state, id, graph, nodes, nullptr, count);
}

DRIVER_CALL_IS(cuStreamGetCaptureInfo_v3, describe);

DRIVER_CALL(cuStreamUpdateCaptureDependencies, Handle stream, const Handle* nodes, size_t count, unsigned flags) {
  changeDependencies(stream, nodes, nullptr, count, flags);
}

DRIVER_CALL_IS(cuStreamUpdateCaptureDependencies_v2, changeDependencies);

}  // namespace nogpu
