// Graphs. A node is logged when it is made, for its place and for what its addresses meant then. When a graph is
// instantiated, the driver lists its nodes and edges, so it does not matter by which calls they came about:
//
//   begin-graph, each node or child graph's listing, end-graph with the edges, and then what the listing was for
#include <map>
#include <mutex>
#include <utility>

#include "../kernels/modules.h"
#include "../kernels/parameters.h"
#include "../places/places.h"
#include "callbacks.h"
#include "queues.h"
#include "unloads.h"
#include "work.h"

namespace recorder {

using namespace driver;

namespace {

using NodeEffects = std::vector<std::pair<Handle, Effects>>;

struct Instance {
  NodeEffects nodes;
  std::map<Handle, bool> isDisabled;
};

std::mutex instancesLock;
auto& instances = *new std::map<Handle, Instance>;
// The listing that a handler's `before` makes for its `after`.
thread_local NodeEffects* listed = nullptr;

std::vector<Handle> nodesOf(Handle graph) {
  size_t count = 0;
  if (cuGraphGetNodes(graph, nullptr, &count) || count == 0) return {};
  std::vector<Handle> nodes(count);
  cuGraphGetNodes(graph, nodes.data(), &count);
  return nodes;
}

// The source of each edge, and then the target of each.
std::vector<Handle> edgesOf(Handle graph) {
  size_t count = 0;
  if (cuGraphGetEdges_v2(graph, nullptr, nullptr, nullptr, &count) || count == 0) return {};
  std::vector<Handle> ends(2 * count), kinds(count);
  cuGraphGetEdges_v2(graph, ends.data(), ends.data() + count, kinds.data(), &count);
  return ends;
}

Handle childOf(Handle node) {
  int type = 0;
  Handle child = 0;
  if (!cuGraphNodeGetType(node, &type) && type == kChildNode) cuGraphChildGraphNodeGetGraph(node, &child);
  return child;
}

NodeEffects list(Call& call, Handle graph, Handle asNode) {
  NodeEffects all;
  call.log("begin-graph");
  for (const Handle node : nodesOf(graph)) {
    Effects effects;
    if (const Handle child = childOf(node)) {
      for (const auto& each : list(call, child, node)) effects.add(each.second);
    } else {
      logNode(call, node);
      std::swap(effects, call.effects);
    }
    all.emplace_back(node, std::move(effects));
  }
  call.node = asNode;
  call.log("end-graph", {}, edgesOf(graph));
  return all;
}

// It runs before the driver's call, since listing also wraps the graph's host functions.
template <size_t graphSlot>
void listGraph(Call& call) {
  call.isListing = true;
  listed = new NodeEffects(list(call, call.at(graphSlot), 0));
  call.isListing = false;
}

template <class Change>
void changeInstance(const Call& call, Handle handle, Change change) {
  const std::lock_guard held(instancesLock);
  if (!call.status) change(instances[handle]);
  delete std::exchange(listed, nullptr);
}

void instantiate(Call& call, uint64_t flags) {
  call.log("instantiate id flags", {call.result(0), flags});
  changeInstance(call, call.result(0), [](Instance& instance) { instance = {*listed, {}}; });
}

// The nodes keep the handles of the graph that was instantiated.
void update(Call& call) {
  call.log("update id", {call.at(0)});
  changeInstance(call, call.at(0), [](Instance& instance) {
    for (size_t index = 0; index < std::min(instance.nodes.size(), listed->size()); index++)
      instance.nodes[index].second = (*listed)[index].second;
  });
}

void replaceNode(Call& call) {
  call.node = call.at(1);
  call.log("replace-node id", {call.at(0)});
  changeInstance(call, call.at(0), [&](Instance& instance) {
    for (size_t index = 0; listed && index < listed->size(); index++) call.effects.add((*listed)[index].second);
    for (auto& [node, effects] : instance.nodes)
      if (node == call.node) effects = call.effects;
  });
}

void setInstanceNode(Call& call, int type, const void* parameters) {
  if (call.status) return call.log("replace-node");
  call.instance = call.at(0);
  call.node = call.at(1);
  logNodeParameters(call, type, parameters);
  replaceNode(call);
}

template <NodeType type>
void setTypedInstanceNode(Call& call) {
  const bool isHandle = type == kWaitNode || type == kRecordNode;
  setInstanceNode(call, type, isHandle ? &call.at(2) : call.at<void*>(2));
}

void setAnyInstanceNode(Call& call) {
  if (call.status) return setInstanceNode(call, -1, nullptr);
  const AnyNode& node = *call.at<const AnyNode*>(2);
  setInstanceNode(call, node.type, node.type == kCopyNode ? static_cast<const void*>(&node.copy) : &node.host);
}

void getHostNode(Call& call) {
  if (!call.status) unwrapHostFunction(*call.at<HostNode*>(1));
}

void getAnyNode(Call& call) {
  AnyNode* node = call.at<AnyNode*>(1);
  if (!call.status && node->type == kHostNode) unwrapHostFunction(node->host);
}

void enableNode(Call& call) {
  const bool isEnabled = call.at<uint32_t>(2);
  call.node = call.at(1);
  call.log("enable-node id isEnabled", {call.at(0), isEnabled});
  changeInstance(call, call.at(0), [&](Instance& instance) { instance.isDisabled[call.node] = !isEnabled; });
}

void beginLaunch(Call& call) {
  meter::prepare(call.context);
  call.startsProgramsKernels = true;
}

void launch(Call& call) {
  if (!runsOn(call, call.streamAt(1))) return call.launch.sweep(0, {});
  std::vector<uint64_t> measured;
  for (const auto& [node, function, number] : call.launch.nodes())
    measured.insert(measured.end(), {node, kernelIdOf(function), number});
  call.log("launch id footprint isCompiled", {call.at(0), call.launch.id(), isCalledBy(kGraphTrees)}, measured);
  changeInstance(call, call.at(0), [&](Instance& instance) {
    for (const auto& [node, effects] : instance.nodes)
      if (instance.isDisabled.empty() || !instance.isDisabled[node]) call.effects.add(effects);
  });
  call.launch.sweep(call.stream, queueWork(call));
}

void destroyInstance(Call& call) {
  call.log("destroy-graph id", {call.at(0)});
  const std::lock_guard held(instancesLock);
  instances.erase(call.at(0));
}

void logClones(Call& call, Handle original, Handle clone) {
  for (const Handle node : nodesOf(original))
    if (!cuGraphNodeFindInClone(&call.node, node, clone)) call.log("clone-node of", {node});
}

void endResting(Call&) { modules::endResting(); }

void expectCapture(Call&) {
  modules::endResting();
  countCaptures(1);
  unloads::awaitThoseUnderWay();
}

void beginCapture(Call& call) {
  call.stream = call.streamAt(0);
  call.log("begin-capture");
  if (call.status) countCaptures(-1);
}

void endCapture(Call& call) {
  const bool hasEnded = !call.status || call.status == kCaptureInvalidated || call.status == kCaptureUnjoined;
  call.stream = call.streamAt(0);
  call.log("end-capture hasEnded", {hasEnded});
  if (hasEnded) countCaptures(-1);
}

}  // namespace

Handlers graphHandlers() {
  return {
      {"cuStreamBeginCapture cuStreamBeginCapture_v2 cuStreamBeginCaptureToGraph", beginCapture, expectCapture},
      {"cuGraphCreate", nullptr, endResting},
      {"cuStreamEndCapture", endCapture},
      {"cuGraphAddKernelNode cuGraphAddKernelNode_v2 cuGraphAddMemcpyNode cuGraphAddMemsetNode cuGraphAddHostNode "
       "cuGraphAddEventRecordNode cuGraphAddEventWaitNode cuGraphAddMemAllocNode cuGraphAddMemFreeNode cuGraphAddNode "
       "cuGraphAddNode_v2",
       [](Call& c) { c.status ? c.log("other-node") : logNode(c, c.result(0)); }},
      {"cuGraphKernelNodeSetParams cuGraphKernelNodeSetParams_v2 cuGraphMemcpyNodeSetParams cuGraphMemsetNodeSetParams "
       "cuGraphHostNodeSetParams cuGraphNodeSetParams",
       [](Call& c) { c.status ? c.log("other-node") : logNode(c, c.at(0)); }},
      {"cuGraphHostNodeGetParams", getHostNode},
      {"cuGraphNodeGetParams", getAnyNode},
      {"cuGraphClone",
       [](Call& c) {
         if (!c.status) logClones(c, c.at(1), c.result(0));
       }},
      {"cuGraphAddChildGraphNode",
       [](Call& c) {
         if (!c.status) logClones(c, c.at(4), childOf(c.result(0)));
       }},
      {"cuGraphDestroy", nullptr, [](Call& c) { c.log("destroy-nodes", {}, nodesOf(c.at(0))); }},

      {"cuGraphInstantiate cuGraphInstantiate_v2", [](Call& c) { instantiate(c, 0); }, listGraph<1>},
      {"cuGraphInstantiateWithFlags", [](Call& c) { instantiate(c, c.at(2)); }, listGraph<1>},
      {"cuGraphInstantiateWithParams", [](Call& c) { instantiate(c, c.result(2)); }, listGraph<1>},
      {"cuGraphExecUpdate cuGraphExecUpdate_v2", update, listGraph<1>},
      {"cuGraphExecChildGraphNodeSetParams", replaceNode, listGraph<2>},
      {"cuGraphExecKernelNodeSetParams cuGraphExecKernelNodeSetParams_v2", setTypedInstanceNode<kKernelNode>},
      {"cuGraphExecMemcpyNodeSetParams", setTypedInstanceNode<kCopyNode>},
      {"cuGraphExecMemsetNodeSetParams", setTypedInstanceNode<kFillNode>},
      {"cuGraphExecHostNodeSetParams", setTypedInstanceNode<kHostNode>},
      {"cuGraphExecEventRecordNodeSetEvent", setTypedInstanceNode<kRecordNode>},
      {"cuGraphExecEventWaitNodeSetEvent", setTypedInstanceNode<kWaitNode>},
      {"cuGraphExecNodeSetParams", setAnyInstanceNode},
      {"cuGraphNodeSetEnabled", enableNode},
      // It runs nothing. With no handler, the kernels that it announces would count as hidden launches.
      {"cuGraphUpload", nullptr},
      {"cuGraphLaunch", launch, beginLaunch},
      {"cuGraphExecDestroy", nullptr, destroyInstance},
  };
}

}  // namespace recorder
