// Kernel nodes, their attributes, and the edges that only they can have.
#include "graph-support.h"

namespace {

constexpr char kPtx[] = R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry first(.param .u32 number, .param .u64 address) { ret; }
.visible .entry second(.param .u64 address) { ret; }
)";

struct Scene {
  CUcontext context = start();
  CUfunction first, second;
  int number = 5;
  CUdeviceptr address = deviceBytes(8);
  void* arguments[2] = {&number, &address};
  CUDA_KERNEL_NODE_PARAMS kernel = {};
  CUgraph graph = newGraph();

  Scene() {
    CUmodule module;
    MUST(cuModuleLoadData(&module, kPtx));
    MUST(cuModuleGetFunction(&first, module, "first"));
    MUST(cuModuleGetFunction(&second, module, "second"));
    kernel = {first, 2, 1, 1, 32, 1, 1, 0, arguments, nullptr, nullptr, nullptr};
  }

  CUgraphNode add(CUgraph into) {
    CUgraphNode node;
    MUST(cuGraphAddKernelNode(&node, into, nullptr, 0, &kernel));
    return node;
  }
};

void sayKernel(const char* what, const Scene& s, CUgraphNode node) {
  CUDA_KERNEL_NODE_PARAMS got;
  MUST(cuGraphKernelNodeGetParams(node, &got));
  printf("%s -> is first %d, has function %d, context %d, grid %u, has extra %d, number %d\n", what, got.func == s.first,
         !!got.func, got.ctx == s.context, got.gridDimX, !!got.extra,
         got.kernelParams ? *static_cast<int*>(got.kernelParams[0]) : -1);
}

}  // namespace

SECTION(kernelNodes) {
  Scene s;
  CUgraphNode node = s.add(s.graph), added;
  const CUgraphExec instance = instanceOf(s.graph);
  s.number = 6;
  sayKernel("added", s, node);
  const auto say = [&](const char* what, auto change) {
    auto kernel = s.kernel;
    change(kernel);
    printf("%s -> %d", what, cuGraphAddKernelNode(&added, s.graph, nullptr, 0, &kernel));
    printf(" %d", cuGraphKernelNodeSetParams(node, &kernel));
    printf(" %d\n", cuGraphExecKernelNodeSetParams(instance, node, &kernel));
  };
  say("no function", [](auto& each) { each.func = nullptr; });
  say("no grid", [](auto& each) { each.gridDimX = 0; });
  say("large block", [](auto& each) { each.blockDimX = 2048; });
  say("much shared memory", [](auto& each) { each.sharedMemBytes = 1 << 20; });
  say("no arguments", [](auto& each) { each.kernelParams = nullptr; });
  say("another function", [&](auto& each) { each.func = s.second, each.kernelParams++; });
  uint64_t packed[2] = {7, s.address};
  size_t bytes = sizeof packed;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  say("both", [&](auto& each) { each.extra = extra; });
  say("packed", [&](auto& each) { each.extra = extra, each.kernelParams = nullptr; });
  sayKernel("packed", s, node);
  CUDA_KERNEL_NODE_PARAMS_v1 old = {s.first, 3, 1, 1, 1, 1, 1, 0, s.arguments, nullptr};
  SAY(callOf(10000, "cuGraphAddKernelNode", &added, s.graph, nullptr, size_t{0}, &old));
  SAY(callOf(10000, "cuGraphKernelNodeSetParams", node, &old));
  SAY(callOf(10010, "cuGraphExecKernelNodeSetParams", instance, node, &old));
  SAY(callOf(10000, "cuGraphKernelNodeGetParams", added, &old)), SAY(old.gridDimX);
  SAY(cuGraphKernelNodeSetParams(added, &s.kernel)), SAY(cuGraphKernelNodeGetParams(added, &s.kernel));
  SAY(cuGraphKernelNodeSetParams(added, &s.kernel));
  sayKernel("set to its own", s, added);
  SAY(cuGraphNodeSetEnabled(instance, node, 0)), SAY(run(instance));
  const CUstream stream = newStream();
  begin(stream);
  MUST(cuLaunchKernel(s.first, 4, 1, 1, 1, 1, 1, 0, stream, s.arguments, nullptr));
  const CUgraph captured = end(stream);
  sayKernel("captured", s, nodesOf(captured)[0]);
  sayUpdate("captured", instance, captured);
  begin(stream);
  SAY(cuLaunchKernel(s.first, 0, 1, 1, 1, 1, 1, 0, stream, s.arguments, nullptr)), SAY(stateOf(stream));
}

SECTION(kernelsOfLibraries) {
  Scene s;
  CUlibrary library;
  CUgraphNode node;
  MUST(cuLibraryLoadData(&library, kPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  MUST(cuLibraryGetKernel(&s.kernel.kern, library, "first"));
  MUST(cuKernelGetFunction(&s.first, s.kernel.kern));
  s.kernel.func = nullptr;
  CUDA_KERNEL_NODE_PARAMS got;
  SAY(cuGraphAddKernelNode(&node, s.graph, nullptr, 0, &s.kernel));
  sayKernel("by kernel", s, node);
  SAY(cuGraphKernelNodeGetParams(node, &got)), SAY(got.kern == s.kernel.kern);
  s.kernel.func = reinterpret_cast<CUfunction>(s.kernel.kern), s.kernel.kern = nullptr;
  SAY(cuGraphAddKernelNode(&node, s.graph, nullptr, 0, &s.kernel));
  const CUstream stream = newStream();
  begin(stream);
  MUST(cuLaunchKernel(s.kernel.func, 4, 1, 1, 1, 1, 1, 0, stream, s.arguments, nullptr));
  sayKernel("captured", s, nodesOf(end(stream))[0]);
}

SECTION(attributes) {
  Scene s;
  const CUgraphNode node = s.add(s.graph), other = s.add(s.graph), empty = addEmpty(s.graph);
  CUkernelNodeAttrValue value;
  for (int id = 0; id < 17; id++) {
    value = {};
    printf("attribute %d -> %d", id, cuGraphKernelNodeGetAttribute(node, CUkernelNodeAttrID(id), &value));
    printf(", is %x", value.priority);
    printf(", set %d\n", cuGraphKernelNodeSetAttribute(other, CUkernelNodeAttrID(id), &value));
  }
  const auto set = [&](int id, int number) {
    const CUgraph graph = newGraph();
    const CUgraphNode fresh = s.add(graph);
    const CUgraphExec instance = instanceOf(graph);
    value = {}, value.clusterDim = {unsigned(number), id == 4, id == 4};
    printf("attribute %d to %d -> %d", id, number, cuGraphKernelNodeSetAttribute(fresh, CUkernelNodeAttrID(id), &value));
    MUST(cuGraphKernelNodeGetAttribute(fresh, CUkernelNodeAttrID(id), &value));
    printf(", is %d, ", value.priority);
    sayUpdate("changed", instance, graph);
  };
  set(2, 1), set(2, 5), set(4, 2), set(4, 3), set(5, 1), set(5, 9), set(8, -1), set(8, -99), set(8, 5), set(10, 1), set(10, 9);
  value.priority = -2;
  SAY(cuGraphKernelNodeSetAttribute(empty, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
  SAY(cuGraphKernelNodeGetAttribute(empty, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
  SAY(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
  SAY(cuGraphKernelNodeCopyAttributes(other, node)), SAY(cuGraphKernelNodeCopyAttributes(empty, node));
  SAY(cuGraphKernelNodeGetAttribute(other, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value)), SAY(value.priority);
}

SECTION(edgeData) {
  Scene s;
  for (const CUgraphEdgeData& data : std::vector<CUgraphEdgeData>{{1, 0, 1, {}}, {2, 0, 1, {}}, {0, 0, 1, {}}, {1, 0, 0, {}},
                                      {2, 0, 0, {}}, {3, 0, 1, {}}, {0, 1, 0, {}}, {0, 0, 2, {}}, {0, 0, 0, {1}}}) {
    const CUgraph graph = newGraph();
    const CUgraphNode first = s.add(graph), second = s.add(graph), empty = addEmpty(graph);
    printf("edge %d %d %d -> %d", data.from_port, data.to_port, data.type, cuGraphAddDependencies(graph, &first, &second, &data, 1));
    printf(" %d", cuGraphAddDependencies(graph, &first, &empty, &data, 1));
    printf(" %d\n", cuGraphAddDependencies(graph, &empty, &second, &data, 1));
  }
  CUgraphNode first = s.add(s.graph), second = s.add(s.graph), from, to;
  CUgraphEdgeData data = {1, 0, 1, {}}, got;
  size_t count = 1;
  MUST(cuGraphAddDependencies(s.graph, &first, &second, &data, 1));
  SAY(cuGraphGetEdges(s.graph, nullptr, nullptr, nullptr, &count));
  SAY(cuGraphGetEdges(s.graph, &from, &to, nullptr, &count));
  SAY(callOf(10000, "cuGraphGetEdges", s.graph, &from, &to, &count));
  SAY(cuGraphNodeGetDependencies(second, &from, nullptr, &count));
  SAY(cuGraphNodeGetDependentNodes(first, &to, &got, &count)), SAY(got.from_port), SAY(got.type);
  const CUgraphExec instance = instanceOf(s.graph);
  SAY(run(instance));
  SAY(cuGraphRemoveDependencies(s.graph, &first, &second, nullptr, 1));
  SAY(cuGraphRemoveDependencies(s.graph, &first, &second, &data, 1));
  SAY(cuGraphAddDependencies(s.graph, &first, &second, nullptr, 1));
  sayUpdate("a plain edge", instance, s.graph);
  SAY(cuGraphAddDependencies(s.graph, &first, &second, &data, 1));
}
