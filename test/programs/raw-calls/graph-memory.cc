// Memory that graphs allocate and free.
#include "graph-support.h"

namespace {

constexpr size_t kMiB = 1 << 20;

CUDA_MEM_ALLOC_NODE_PARAMS allocationOf(size_t bytes) {
  CUDA_MEM_ALLOC_NODE_PARAMS wanted = {};
  wanted.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  wanted.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  wanted.bytesize = bytes;
  return wanted;
}

struct Made {
  CUgraph graph;
  CUgraphNode node;
  CUdeviceptr address;

  explicit Made(size_t bytes = 64, CUgraph into = newGraph(), const Nodes& after = {}) : graph(into) {
    auto wanted = allocationOf(bytes);
    MUST(cuGraphAddMemAllocNode(&node, graph, after.data(), after.size(), &wanted));
    address = wanted.dptr;
  }

  CUgraphNode addFree(CUgraph into, const Nodes& after) const {
    CUgraphNode freeing;
    MUST(cuGraphAddMemFreeNode(&freeing, into, after.data(), after.size(), address));
    return freeing;
  }
  CUgraphNode addFree() const { return addFree(graph, {node}); }
};

void sayUse(const char* what) {
  printf("%s -> MiB", what);
  for (int attribute = 0; attribute < 4; attribute++) {
    cuuint64_t bytes;
    MUST(cuDeviceGetGraphMemAttribute(0, CUgraphMem_attribute(attribute), &bytes));
    printf(" %g", double(bytes) / kMiB);
  }
  puts("");
}

}  // namespace

SECTION(allocationNodes) {
  start();
  CUgraphNode node;
  const auto say = [&](const char* what, void (*change)(CUDA_MEM_ALLOC_NODE_PARAMS&)) {
    auto wanted = allocationOf(64);
    change(wanted);
    printf("%s -> %d\n", what, cuGraphAddMemAllocNode(&node, newGraph(), nullptr, 0, &wanted));
  };
  say("no bytes", [](auto& each) { each.bytesize = 0; });
  say("200 GiB", [](auto& each) { each.bytesize = 200ull << 30; });
  say("too many", [](auto& each) { each.bytesize = 1ull << 60; });
  say("no type", [](auto& each) { each.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_INVALID; });
  say("no location", [](auto& each) { each.poolProps.location.type = CU_MEM_LOCATION_TYPE_INVALID; });
  say("no such GPU", [](auto& each) { each.poolProps.location.id = 99; });
  say("shareable", [](auto& each) { each.poolProps.handleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR; });
  static CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  say("own access", [](auto& each) { each.accessDescs = &access, each.accessDescCount = 1; });
  say("access of no GPU", [](auto& each) { access.location.id = 99, each.accessDescs = &access, each.accessDescCount = 1; });
  const Made made(100);
  CUDA_MEM_ALLOC_NODE_PARAMS got;
  SAY(cuGraphMemAllocNodeGetParams(made.node, &got)), SAY(got.bytesize), SAY(got.dptr == made.address);
  SAY(got.poolProps.allocType), SAY(got.poolProps.location.type), SAY(got.accessDescCount);
  CUgraphNodeParams any = {};
  any.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC;
  any.alloc.poolProps = got.poolProps, any.alloc.bytesize = 8;
  SAY(cuGraphAddNode(&node, made.graph, nullptr, nullptr, 0, &any)), SAY(any.alloc.dptr != 0);
  SAY(cuGraphNodeSetParams(node, &any)), SAY(cuGraphExecNodeSetParams(instanceOf(made.graph), node, &any));
}

SECTION(freeNodes) {
  start();
  const Made made, loose, left;
  CUgraphNode node;
  CUdeviceptr pooled, got;
  MUST(cuMemAllocAsync(&pooled, 64, nullptr));
  for (const CUdeviceptr address : {CUdeviceptr{0}, deviceBytes(8), pooled, made.address + 8})
    SAY(cuGraphAddMemFreeNode(&node, made.graph, &made.node, 1, address));
  SAY(cuGraphAddMemFreeNode(&node, loose.graph, nullptr, 0, loose.address));
  SAY(cuGraphMemFreeNodeGetParams(made.addFree(), &got)), SAY(got == made.address);
  SAY(cuGraphAddMemFreeNode(&node, made.graph, &made.node, 1, made.address));
  SAY(cuGraphAddMemFreeNode(&node, newGraph(), nullptr, 0, made.address));
  const CUgraph freeing = newGraph();
  SAY(cuGraphAddMemFreeNode(&node, freeing, nullptr, 0, left.address));
  SAY(cuGraphAddMemFreeNode(&node, freeing, nullptr, 0, left.address));
  SAY(cuGraphAddMemFreeNode(&node, newGraph(), nullptr, 0, left.address));
  SAY(cuGraphAddMemFreeNode(&node, left.graph, &left.node, 1, left.address));
}

SECTION(limitsOfSuchGraphs) {
  start();
  const Made made, other;
  const CUgraph freeing = newGraph();
  other.addFree(freeing, {});
  for (const CUgraph graph : {made.graph, freeing}) {
    CUgraphNode first = addEmpty(graph), second = addEmpty(graph, {first}), third = addEmpty(graph), node;
    CUgraph clone;
    CUgraphExec again;
    SAY(cuGraphClone(&clone, graph));
    SAY(cuGraphAddChildGraphNode(&node, newGraph(), nullptr, 0, graph));
    SAY(cuGraphAddDependencies(graph, &first, &third, nullptr, 1));
    SAY(cuGraphRemoveDependencies(graph, &first, &second, nullptr, 1));
    SAY(cuGraphDestroyNode(second)), SAY(cuGraphDestroyNode(nodesOf(graph)[0]));
    const CUgraphExec instance = instanceOf(graph);
    CUDA_GRAPH_INSTANTIATE_PARAMS given = {};
    SAY(cuGraphInstantiateWithParams(&again, graph, &given)), SAY(given.result_out);
    SAY(cuGraphAddEmptyNode(&node, graph, nullptr, 0));
    MUST(cuGraphExecDestroy(instance));
    SAY(cuGraphInstantiate(&again, graph, 0));
  }
  CUgraphNode node;
  auto wanted = allocationOf(64);
  SAY(cuGraphAddMemAllocNode(&node, childOf(add(newGraph(), newGraph())), nullptr, 0, &wanted));
}

SECTION(movedChildren) {
  start();
  const Made made;
  made.addFree();
  CUgraph outer = newGraph(), clone;
  CUgraphNode node, added;
  CUgraphExec instance;
  CUgraphNodeParams any = {};
  any.type = CU_GRAPH_NODE_TYPE_GRAPH;
  any.graph = {made.graph, CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE};
  SAY(cuGraphAddNode(&node, outer, nullptr, nullptr, 0, &any)), SAY(childOf(node) == made.graph);
  SAY(cuGraphAddNode(&added, newGraph(), nullptr, nullptr, 0, &any));
  SAY(cuGraphClone(&clone, outer)), SAY(cuGraphInstantiate(&instance, made.graph, 0));
  SAY(run(instanceOf(outer))), SAY(cuGraphDestroy(made.graph));
}

SECTION(lifetimes) {
  start();
  const Made made;
  add(made.graph, fillOf(made.address, 7, 64), {made.node});
  const CUgraph freeing = newGraph();
  made.addFree(freeing, {});
  const CUgraphExec instance = instanceOf(made.graph), freer = instanceOf(freeing);
  SAY(cuMemFree(made.address)), SAY(cuMemFreeAsync(made.address, nullptr)), SAY(run(freer));
  SAY(run(instance)), SAY(run(instance));
  sayDeviceBytes("live", made.address, 64);
  SAY(cuMemFree(made.address + 8)), SAY(cuMemFree(made.address)), SAY(cuMemFree(made.address));
  SAY(run(instance)), SAY(cuMemFreeAsync(made.address, nullptr)), SAY(run(instance)), SAY(run(freer)), SAY(run(freer));
  MUST(cuGraphExecDestroy(instance));
  const CUgraphExec again = instanceOf(made.graph, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
  SAY(run(again)), SAY(run(again)), SAY(cuGraphExecDestroy(again)), SAY(cuGraphDestroy(made.graph));
  sayDeviceBytes("without its graph", made.address, 64);
  SAY(cuMemFree(made.address)), SAY(run(freer));
}

SECTION(capturedMemory) {
  start();
  const CUstream stream = newStream(), other = newStream();
  const CUdeviceptr result = deviceBytes(64);
  CUdeviceptr first, second, none = 1;
  begin(stream);
  SAY(cuMemAllocAsync(&none, 0, stream)), SAY(none), SAY(cuMemFreeAsync(0, stream));
  SAY(cuMemAllocAsync(&first, 64, stream)), SAY(cuMemsetD8Async(first, 5, 64, stream));
  SAY(cuMemsetD8Async(first, 5, 65, stream));
  SAY(cuMemcpyDtoDAsync(result, first, 64, stream));
  SAY(cuMemFreeAsync(first, stream)), SAY(cuMemFreeAsync(first, stream)), SAY(cuMemFreeAsync(result, stream));
  SAY(cuMemAllocAsync(&second, 64, stream)), SAY(first == second);
  const CUgraph graph = end(stream);
  sayShape("captured", graph);
  const CUgraphExec instance = instanceOf(graph);
  Gate gate(stream);
  SAY(cuGraphLaunch(instance, stream)), SAY(cuMemFreeAsync(second, stream));
  gate.open();
  sayDeviceBytes("through it", result, 64);
  SAY(run(instance));
  Gate late(stream);
  SAY(cuMemFreeAsync(second, stream)), SAY(cuGraphLaunch(instance, other));
  usleep(20000);
  SAY(cuStreamQuery(other));
}

SECTION(updatedMemory) {
  start();
  const Made first(64), second(128), third(64), freed(64);
  freed.addFree();
  const CUgraphExec instance = instanceOf(first.graph);
  sayUpdate("itself", instance, first.graph);
  sayUpdate("another size", instance, second.graph);
  SAY(run(instance)), SAY(cuMemFree(first.address)), SAY(cuMemFree(second.address));
  CUgraphExec again;
  SAY(cuGraphInstantiate(&again, second.graph, 0)), SAY(cuGraphInstantiate(&again, first.graph, 0));
  SAY(run(instance));
  sayUpdate("while live", instance, third.graph);
  SAY(run(instance)), SAY(cuMemFree(second.address)), SAY(cuMemFree(third.address));
  const Made fourth(64);
  instanceOf(fourth.graph);
  sayUpdate("with an instantiated graph", instance, fourth.graph);
}

SECTION(amounts) {
  start();
  cuuint64_t zero = 0, one = 1;
  sayUse("at first");
  const Made small(64), large(100 * kMiB), brief(64 * kMiB);
  Made(64 * kMiB, brief.graph, {brief.addFree()}).addFree();
  const CUgraphExec instance = instanceOf(small.graph);
  sayUse("instantiated");
  SAY(cuGraphUpload(instance, nullptr)), sayUse("uploaded");
  SAY(run(instance)), sayUse("small");
  SAY(run(instanceOf(large.graph))), sayUse("large");
  SAY(cuDeviceGraphMemTrim(0)), sayUse("trimmed while live");
  SAY(cuMemFree(large.address)), sayUse("freed");
  SAY(cuDeviceGraphMemTrim(0)), sayUse("trimmed");
  for (int attribute = 0; attribute < 5; attribute++) {
    SAY(cuDeviceSetGraphMemAttribute(0, CUgraphMem_attribute(attribute), &one));
    SAY(cuDeviceSetGraphMemAttribute(0, CUgraphMem_attribute(attribute), &zero));
  }
  sayUse("reset");
  SAY(cuMemFree(small.address)), SAY(cuDeviceGraphMemTrim(0)), sayUse("all freed");
  const CUgraphExec twice = instanceOf(brief.graph);
  SAY(run(twice)), sayUse("one after the other");
  SAY(cuGraphExecDestroy(twice)), SAY(cuGraphDestroy(brief.graph)), sayUse("destroyed");
  SAY(cuDeviceGraphMemTrim(0)), sayUse("trimmed");
  SAY(cuDeviceGraphMemTrim(99)), SAY(cuDeviceGetGraphMemAttribute(99, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, &one));
  SAY(cuDeviceGetGraphMemAttribute(0, CUgraphMem_attribute(4), &one));
  SAY(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, nullptr));
}
