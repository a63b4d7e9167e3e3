// The calls that add a node, and get and set its parameters.
#include "../entry/entry.h"
#include "instance.h"

namespace nogpu {

using namespace abi;

namespace {

// Children are walked by recursion, here and in the recorder.
constexpr int kDeepestChild = 200;

int depthOf(const Graph& graph) { return graph.owner ? 1 + depthOf(*graph.owner->graph) : 0; }

int heightOf(const Graph& graph) {
  int height = 0;
  for (const auto& each : graph.nodes)
    if (each.second->child) height = std::max(height, heightOf(*each.second->child));
  return height + 1;
}

bool isWithin(const Graph& graph, const Graph& outer) {
  return &graph == &outer || (graph.owner && isWithin(*graph.owner->graph, outer));
}

Graph& childFor(const Graph& parent, const NodeParameters::Child& wanted) {
  Graph& graph = graphAt(wanted.graph);
  require(&graph != &parent && (wanted.isMoved == 0 || wanted.isMoved == 1));
  if (depthOf(parent) + heightOf(graph) > kDeepestChild) refuseAsUnsupported("child graphs more than 200 deep");
  if (!wanted.isMoved) return cloneOf(graph);
  require(!graph.owner && !graph.isBeingCaptured && !isWithin(parent, graph), kNotSupported);
  require(!graph.hasMemoryNodes || !parent.owner, kNotSupported);
  checkUnclaimed(graph, nullptr);
  return graph;
}

void addAny(Handle* result, Handle handle, const Handle* nodes, const EdgeData* edges, size_t count,
            NodeParameters* wanted) {
  Graph& graph = graphAt(handle);
  require(result);
  checkReserved(given(wanted));
  const auto dependencies = dependenciesIn(graph, nodes, edges, count);
  for (const auto& [from, data] : dependencies) checkEdge(nodeAt(from), wanted->type, data);
  Graph* child = wanted->type == kChildNode ? &childFor(graph, wanted->child) : nullptr;
  Content content = child                        ? Content(kChildNode)
                    : wanted->type == kAllocNode ? allocationIn(graph, dependencies, wanted->allocation)
                    : wanted->type == kFreeNode  ? freeIn(graph, wanted->freed)
                                                 : contentOf(*wanted);
  Node& node = addNode(graph, dependencies, share(std::move(content)));
  if (child) adopt(node, *child);
  *result = node.handle;
}

void addAnyPlainly(Handle* result, Handle graph, const Handle* nodes, size_t count, NodeParameters* wanted) {
  addAny(result, graph, nodes, nullptr, count, wanted);
}

void setAny(Handle handle, const NodeParameters* wanted) {
  checkReserved(given(wanted));
  Node& node = nodeAt(handle, wanted->type);
  if (!node.child) return void(node.content = share(contentOf(*wanted)));
  require(!node.child->hasMemoryNodes, kNotSupported);
  adopt(node, childFor(*node.graph, wanted->child));
}

// The calls for one type of node. Their parameters are a struct of `bytes` bytes behind a pointer, or one handle.
template <int type, size_t bytes = sizeof(Handle)>
struct Typed {
  static void addIn(Handle* result, Handle graph, const Handle* nodes, size_t count, const void* own, Handle context) {
    NodeParameters wanted = widen(type, own, bytes, context);
    addAnyPlainly(result, graph, nodes, count, &wanted);
  }
  static void add(Handle* result, Handle graph, const Handle* nodes, size_t count, const void* own) {
    addIn(result, graph, nodes, count, own, 0);
  }
  static void addHandle(Handle* result, Handle graph, const Handle* nodes, size_t count, Handle own) {
    add(result, graph, nodes, count, &own);
  }

  static void get(Handle node, void* own) { narrow(parametersOf(nodeAt(node, type)), own, bytes); }
  static void set(Handle node, const void* own) {
    const Context* context = nodeAt(node, type).content->context;
    const NodeParameters wanted = widen(type, own, bytes, context ? context->handle : 0);
    setAny(node, &wanted);
  }
  static void setHandle(Handle node, Handle own) { set(node, &own); }

  static void changeIn(Handle instance, Handle node, const void* own, Handle context) {
    const NodeParameters wanted = widen(type, own, bytes, context);
    changeNode(instance, node, &wanted);
  }
  static void change(Handle instance, Handle node, const void* own) { changeIn(instance, node, own, 0); }
  static void changeHandle(Handle instance, Handle node, Handle own) { change(instance, node, &own); }
};

using OldKernels = Typed<kKernelNode, kOldKernelBytes>;
using Kernels = Typed<kKernelNode, sizeof(KernelNode)>;
using Copies = Typed<kCopyNode, sizeof(Copy3d)>;
using Fills = Typed<kFillNode, sizeof(FillNode)>;
using HostFunctions = Typed<kHostNode, sizeof(HostNode)>;
using Values = Typed<kValuesNode, sizeof(ValuesNode)>;

}  // namespace

DRIVER_CALL_IS(cuGraphAddNode, addAnyPlainly);
DRIVER_CALL_IS(cuGraphAddNode_v2, addAny);
DRIVER_CALL_IS(cuGraphNodeSetParams, setAny);
DRIVER_CALL_IS(cuGraphExecNodeSetParams, changeNode);
DRIVER_CALL(cuGraphNodeGetParams, Handle node, NodeParameters* result) { given(result) = parametersOf(nodeAt(node)); }

DRIVER_CALL_IS(cuGraphAddKernelNode, OldKernels::add);
DRIVER_CALL_IS(cuGraphKernelNodeGetParams, OldKernels::get);
DRIVER_CALL_IS(cuGraphKernelNodeSetParams, OldKernels::set);
DRIVER_CALL_IS(cuGraphExecKernelNodeSetParams, OldKernels::change);
DRIVER_CALL_IS(cuGraphAddKernelNode_v2, Kernels::add);
DRIVER_CALL_IS(cuGraphKernelNodeGetParams_v2, Kernels::get);
DRIVER_CALL_IS(cuGraphKernelNodeSetParams_v2, Kernels::set);
DRIVER_CALL_IS(cuGraphExecKernelNodeSetParams_v2, Kernels::change);

DRIVER_CALL_IS(cuGraphAddMemcpyNode, Copies::addIn);
DRIVER_CALL_IS(cuGraphMemcpyNodeGetParams, Copies::get);
DRIVER_CALL_IS(cuGraphMemcpyNodeSetParams, Copies::set);
DRIVER_CALL_IS(cuGraphExecMemcpyNodeSetParams, Copies::changeIn);

DRIVER_CALL_IS(cuGraphAddMemsetNode, Fills::addIn);
DRIVER_CALL_IS(cuGraphMemsetNodeGetParams, Fills::get);
DRIVER_CALL_IS(cuGraphMemsetNodeSetParams, Fills::set);
DRIVER_CALL_IS(cuGraphExecMemsetNodeSetParams, Fills::changeIn);

DRIVER_CALL_IS(cuGraphAddHostNode, HostFunctions::add);
DRIVER_CALL_IS(cuGraphHostNodeGetParams, HostFunctions::get);
DRIVER_CALL_IS(cuGraphHostNodeSetParams, HostFunctions::set);
DRIVER_CALL_IS(cuGraphExecHostNodeSetParams, HostFunctions::change);

DRIVER_CALL_IS(cuGraphAddBatchMemOpNode, Values::add);
DRIVER_CALL_IS(cuGraphBatchMemOpNodeGetParams, Values::get);
DRIVER_CALL_IS(cuGraphBatchMemOpNodeSetParams, Values::set);
DRIVER_CALL_IS(cuGraphExecBatchMemOpNodeSetParams, Values::change);

DRIVER_CALL_IS(cuGraphAddEventRecordNode, Typed<kRecordNode>::addHandle);
DRIVER_CALL_IS(cuGraphEventRecordNodeGetEvent, Typed<kRecordNode>::get);
DRIVER_CALL_IS(cuGraphEventRecordNodeSetEvent, Typed<kRecordNode>::setHandle);
DRIVER_CALL_IS(cuGraphExecEventRecordNodeSetEvent, Typed<kRecordNode>::changeHandle);

DRIVER_CALL_IS(cuGraphAddEventWaitNode, Typed<kWaitNode>::addHandle);
DRIVER_CALL_IS(cuGraphEventWaitNodeGetEvent, Typed<kWaitNode>::get);
DRIVER_CALL_IS(cuGraphEventWaitNodeSetEvent, Typed<kWaitNode>::setHandle);
DRIVER_CALL_IS(cuGraphExecEventWaitNodeSetEvent, Typed<kWaitNode>::changeHandle);

DRIVER_CALL_IS(cuGraphAddChildGraphNode, Typed<kChildNode>::addHandle);
DRIVER_CALL_IS(cuGraphChildGraphNodeGetGraph, Typed<kChildNode>::get);
DRIVER_CALL_IS(cuGraphExecChildGraphNodeSetParams, Typed<kChildNode>::changeHandle);

DRIVER_CALL_IS(cuGraphAddMemFreeNode, Typed<kFreeNode>::addHandle);
DRIVER_CALL_IS(cuGraphMemFreeNodeGetParams, Typed<kFreeNode>::get);
DRIVER_CALL_IS(cuGraphMemAllocNodeGetParams, Typed<kAllocNode, sizeof(AllocationNode)>::get);

DRIVER_CALL(cuGraphAddMemAllocNode, Handle* result, Handle graph, const Handle* nodes, size_t count,
            AllocationNode* own) {
  NodeParameters wanted = widen(kAllocNode, own, sizeof *own);
  addAnyPlainly(result, graph, nodes, count, &wanted);
  own->address = wanted.allocation.address;
}

DRIVER_CALL(cuGraphAddEmptyNode, Handle* result, Handle graph, const Handle* nodes, size_t count) {
  Typed<kEmptyNode>::addHandle(result, graph, nodes, count, 0);
}

}  // namespace nogpu
