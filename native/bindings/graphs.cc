// Capturing, drafting, updating and launching graphs.
#include <unordered_map>

#include "base/arguments.h"

namespace memtwin {

// Discards a capture that is still open. It is no error here if the capture could not have become a graph.
void Stream::settle() {
  if (discarded) MEMTWIN_CU(cuGraphDestroy, discarded);
  discarded = nullptr;
  if (!beganCapture) return;
  cu::Graph graph = nullptr;
  const cu::Result result = driver().cuStreamEndCapture(raw, &graph);
  if (result != cu::kSuccess && isCapturing()) check("cuStreamEndCapture", result);
  beganCapture = false;
  if (result == cu::kSuccess && !draft) discarded = graph;
  draft.reset();
  settle();
}

namespace {

struct Graph final : Resource {
  static constexpr const char* kName = "graph";

  void destroy() override {
    dropExecutable();
    if (recorded) MEMTWIN_CU(cuGraphDestroy, recorded);
  }

  void dropExecutable() {
    if (executable) MEMTWIN_CU(cuGraphExecDestroy, executable);
    executable = nullptr;
  }

  // JavaScript knows a node by its place in `nodes`.
  std::vector<cu::GraphNode> nodesAt(const Argument& places) const {
    std::vector<cu::GraphNode> found;
    for (const Argument& place : places.list()) {
      if (place.integer() >= nodes.size()) place.refuseValue("a list of this draft's nodes");
      found.push_back(nodes[place.integer()]);
    }
    return found;
  }

  double placeOf(cu::GraphNode node) {
    const auto [entry, isNew] = places.emplace(node, nodes.size());
    if (isNew) nodes.push_back(node);
    return static_cast<double>(entry->second);
  }

  cu::Graph recorded = nullptr;
  // A draft has none.
  cu::GraphExec executable = nullptr;
  std::vector<cu::GraphNode> nodes;
  std::unordered_map<cu::GraphNode, size_t> places;
};

// `draftAt` and `graphAt` also make the graph's context current.
std::shared_ptr<Graph> draftAt(const Argument& handle) {
  auto draft = handle.resource<Graph>();
  if (draft->executable) handle.refuse("a draft");
  draft->context->makeCurrent();
  return draft;
}

std::shared_ptr<Graph> graphAt(const Argument& handle) {
  auto graph = handle.resource<Graph>();
  if (!graph->executable) handle.refuse("a graph that can be launched");
  graph->context->makeCurrent();
  return graph;
}

constexpr std::initializer_list<const char*> kCaptureModeNames = {"global", "thread-local", "relaxed"};
static_assert(cu::kCaptureModeGlobal == 0 && cu::kCaptureModeThreadLocal == 1 && cu::kCaptureModeRelaxed == 2);

const char* exchangeCaptureMode(const Arguments& arguments) {
  int mode = static_cast<int>(arguments[0].choice(kCaptureModeNames));
  MEMTWIN_CU(cuThreadExchangeStreamCaptureMode, &mode);
  return kCaptureModeNames.begin()[mode];
}

void beginCapture(const Arguments& arguments) {
  const int mode = arguments[1].value.IsUndefined() ? cu::kCaptureModeRelaxed : arguments[1].choice(kCaptureModeNames);
  const auto stream = arguments[0].stream();
  MEMTWIN_CU(cuStreamBeginCapture, stream->raw, mode);
  stream->beganCapture = true;
}

Napi::Value endCapture(const Arguments& arguments) {
  const auto stream = arguments[0].stream();
  if (stream->draft) arguments[0].refuse("a stream that does not capture into a draft");
  const auto graph = makeResource<Graph>(stream->context);
  cu::Graph recorded;
  MEMTWIN_CU(cuStreamEndCapture, stream->raw, &recorded);
  stream->beganCapture = false;
  graph->recorded = recorded;
  return publish(arguments.env, graph);
}

Napi::Value openDraft(const Arguments& arguments) {
  const auto draft = makeResource<Graph>(arguments[0].context());
  cu::Graph recorded;
  MEMTWIN_CU(cuGraphCreate, &recorded, 0);
  draft->recorded = recorded;
  return publish(arguments.env, draft);
}

void beginNodes(const Arguments& arguments) {
  const auto draft = draftAt(arguments[1]);
  const auto after = draft->nodesAt(arguments[2]);
  const auto stream = arguments[0].stream();
  if (!driver().cuStreamBeginCaptureToGraph) {
    throw DriverError{"cuStreamBeginCaptureToGraph", cu::kNotSupported, "the driver is older than CUDA 12.3"};
  }
  MEMTWIN_CU(cuStreamBeginCaptureToGraph, stream->raw, draft->recorded, after.data(), nullptr, after.size(),
             cu::kCaptureModeRelaxed);
  stream->beganCapture = true;
  stream->draft = draft;
}

Napi::Value endNodes(const Arguments& arguments) {
  const auto stream = arguments[0].stream();
  const auto draft = std::static_pointer_cast<Graph>(stream->draft);
  if (!draft) arguments[0].refuse("a stream that captures into a draft");
  int status;
  const cu::GraphNode* last = nullptr;
  size_t count = 0;
  MEMTWIN_CU(cuStreamGetCaptureInfo, stream->raw, &status, nullptr, nullptr, &last, &count);
  auto places = Napi::Array::New(arguments.env);
  for (uint32_t index = 0; index < count; index++) places.Set(index, draft->placeOf(last[index]));
  cu::Graph same;
  MEMTWIN_CU(cuStreamEndCapture, stream->raw, &same);
  stream->beganCapture = false;
  stream->draft.reset();
  return places;
}

double addChildGraph(const Arguments& arguments) {
  const auto child = arguments[2].resource<Graph>(), draft = draftAt(arguments[0]);
  const auto after = draft->nodesAt(arguments[1]);
  cu::GraphNode node;
  MEMTWIN_CU(cuGraphAddChildGraphNode, &node, draft->recorded, after.data(), after.size(), child->recorded);
  return draft->placeOf(node);
}

void instantiate(const Arguments& arguments) {
  const unsigned flags = arguments[1].optionalFlag() ? cu::kAutoFreeOnLaunch : 0;
  const auto draft = draftAt(arguments[0]);
  cu::GraphExec executable;
  MEMTWIN_CU(cuGraphInstantiateWithFlags, &executable, draft->recorded, flags);
  draft->executable = executable;
}

void revertToDraft(const Arguments& arguments) { graphAt(arguments[0])->dropExecutable(); }

void updateGraph(const Arguments& arguments) {
  const auto from = draftAt(arguments[1]), graph = graphAt(arguments[0]);
  cu::GraphNode culprit;
  int reason = 0;
  const cu::Result result = driver().cuGraphExecUpdate(graph->executable, from->recorded, &culprit, &reason);
  if (result != cu::kSuccess) {
    throw DriverError{"cuGraphExecUpdate", result, "CUgraphExecUpdateResult " + std::to_string(reason)};
  }
  // `addChildGraph` copies from `recorded`, so that must describe the updated graph.
  std::swap(graph->recorded, from->recorded);
  std::swap(graph->nodes, from->nodes);
  std::swap(graph->places, from->places);
}

void discardCapture(const Arguments& arguments) { arguments[0].stream()->settle(); }

void launchGraph(const Arguments& arguments) {
  const auto graph = graphAt(arguments[1]);
  MEMTWIN_CU(cuGraphLaunch, graph->executable, arguments[0].stream()->raw);
}

void trimGraphMemory(const Arguments& arguments) { MEMTWIN_CU(cuDeviceGraphMemTrim, arguments[0].context()->device); }

}  // namespace

void defineGraphs(Napi::Object exports) {
  define<exchangeCaptureMode>(exports, "exchangeCaptureMode");
  define<beginCapture>(exports, "beginCapture");
  define<endCapture>(exports, "endCapture");
  define<discardCapture>(exports, "discardCapture");
  define<openDraft>(exports, "openDraft");
  define<beginNodes>(exports, "beginNodes");
  define<endNodes>(exports, "endNodes");
  define<addChildGraph>(exports, "addChildGraph");
  define<instantiate>(exports, "instantiate");
  define<revertToDraft>(exports, "revertToDraft");
  define<updateGraph>(exports, "updateGraph");
  define<launchGraph>(exports, "launchGraph");
  define<trimGraphMemory>(exports, "trimGraphMemory");
}

}  // namespace memtwin
