// Changes to an executable graph.
#include "graph-support.h"

namespace {

CUgraph shaped(const std::vector<std::vector<int>>& dependencies, CUdeviceptr memory) {
  const CUgraph graph = newGraph();
  Nodes nodes;
  for (const auto& indices : dependencies) {
    Nodes after;
    for (const int index : indices) after.push_back(nodes[index]);
    nodes.push_back(add(graph, fillOf(memory + nodes.size(), 1, 1), after));
  }
  return graph;
}

// What an update gives, and what setting the one node gives.
template <class Work, class Setter>
void sayChange(const Work& from, const Work& to, Setter set) {
  const CUgraph graph = graphOf(from);
  CUgraphExecUpdateResultInfo info;
  cuGraphExecUpdate(instanceOf(graph), graphOf(to), &info);
  printf(" %d/%d", info.result, set(instanceOf(graph), nodesOf(graph)[0], &to, current()));
}

}  // namespace

SECTION(otherShapes) {
  start();
  const CUdeviceptr memory = deviceBytes(64);
  const CUgraph graph = shaped({{}, {}, {0, 1}, {2}}, memory);
  const auto say = [&](const char* what, CUgraph other) { sayUpdate(what, instanceOf(graph), other); };
  say("itself", graph);
  say("fewer nodes", shaped({{}, {}, {0, 1}}, memory));
  say("more nodes", shaped({{}, {}, {0, 1}, {2}, {3}}, memory));
  say("fewer edges", shaped({{}, {}, {0}, {2}}, memory));
  say("more edges", shaped({{}, {}, {0, 1}, {2, 0}}, memory));
  say("edges in another order", shaped({{}, {}, {1, 0}, {2}}, memory));
  say("another edge", shaped({{}, {}, {0, 1}, {1}}, memory));
  const CUgraph other = shaped({{}, {}, {0, 1}}, memory);
  addEmpty(other, {nodesOf(other)[2]});
  say("another type", other);
  sayUpdate("made in another order", instanceOf(shaped({{}, {0}, {}, {2}}, memory)), shaped({{}, {}, {0}, {1}}, memory));
  sayUpdate("crossed", instanceOf(shaped({{}, {}, {0}, {1}}, memory)), shaped({{}, {}, {1}, {0}}, memory));
  sayUpdate("child", instanceOf(graphOf(graph)), graphOf(graph));
  sayUpdate("child of another size", instanceOf(graphOf(graph)), graphOf(newGraph()));
  sayUpdate("child with another type", instanceOf(graphOf(graph)), graphOf(other));
  CUgraphNode wrong;
  CUgraphExecUpdateResult result;
  CUgraphExecUpdateResultInfo info = {};
  SAY(callOf(10020, "cuGraphExecUpdate", instanceOf(graph), other, &wrong, &result)), SAY(result);
  SAY(indexIn(other, wrong));
  SAY(cuGraphExecUpdate(instanceOf(graph), nullptr, &info)), SAY(info.result);
  SAY(cuGraphExecUpdate(nullptr, graph, &info)), SAY(info.result);
  SAY(cuGraphExecUpdate(instanceOf(graph), graph, nullptr));
}

SECTION(otherFills) {
  start();
  const CUdeviceptr memory = deviceBytes(256);
  CUdeviceptr pooled, managed;
  MUST(cuMemAllocAsync(&pooled, 256, nullptr));
  MUST(cuMemAllocManaged(&managed, 256, CU_MEM_ATTACH_GLOBAL));
  const std::vector<CUDA_MEMSET_NODE_PARAMS> fills = {
      {memory, 0, 1, 1, 8, 1},  {memory, 0, 2, 4, 16, 1}, {memory, 32, 1, 1, 8, 2}, {memory + 64, 32, 2, 1, 8, 2},
      {memory, 16, 1, 1, 8, 2}, {memory, 32, 1, 1, 4, 2}, {memory, 32, 1, 1, 8, 3}, {memory, 32, 1, 2, 8, 2},
      fillOf(pooled, 1, 8),     fillOf(managed, 1, 8),    fillOf(addressOf(pinnedBytes(8)), 1, 8)};
  for (const int from : {0, 2, 8, 9, 10}) {
    printf("from fill %d ->", from);
    for (const auto& to : fills) sayChange(fills[from], to, cuGraphExecMemsetNodeSetParams);
    puts("");
  }
}

SECTION(otherCopies) {
  start();
  const CUdeviceptr memory = deviceBytes(256), other = deviceBytes(256);
  CUdeviceptr pooled, managed;
  MUST(cuMemAllocAsync(&pooled, 256, nullptr));
  MUST(cuMemAllocManaged(&managed, 256, CU_MEM_ATTACH_GLOBAL));
  const CUdeviceptr ends[] = {other, pooled, managed, addressOf(pinnedBytes(256)), addressOf(pageableBytes(256))};
  for (const CUdeviceptr from : ends) {
    printf("source ->");
    for (const CUdeviceptr to : ends) sayChange(copyOf(memory, from, 8), copyOf(memory, to + 8, 16), cuGraphExecMemcpyNodeSetParams);
    printf(", target ->");
    for (const CUdeviceptr to : ends) sayChange(copyOf(from, memory, 8), copyOf(to + 8, memory, 16), cuGraphExecMemcpyNodeSetParams);
    puts("");
  }
  const CUstream stream = newStream();
  CUdeviceptr ofGraph;
  begin(stream);
  MUST(cuMemAllocAsync(&ofGraph, 256, stream));
  MUST(cuGraphLaunch(instanceOf(end(stream)), stream));
  printf("graph memory ->");
  for (const CUdeviceptr to : {other, pooled})
    sayChange(copyOf(memory, ofGraph, 8), copyOf(memory, to, 8), cuGraphExecMemcpyNodeSetParams);
  const auto line = copyOf(memory, other, 8), rows = copyOf(memory, other, 8, 2, 16);
  printf(", rows ->");
  for (const auto& to : {line, rows, copyOf(memory + 64, other, 8, 2, 16), copyOf(memory, other, 8, 3, 16)})
    sayChange(rows, to, cuGraphExecMemcpyNodeSetParams);
  sayChange(line, rows, cuGraphExecMemcpyNodeSetParams);
  puts("");
}

SECTION(whatLaterLaunchesDo) {
  const CUcontext context = start();
  const CUdeviceptr memory = deviceBytes(12);
  const CUgraph graph = graphOf(fillOf(memory, 1, 2)), other = graphOf(fillOf(memory + 2, 2, 2));
  const CUgraphNode node = nodesOf(graph)[0];
  const CUgraphExec instance = instanceOf(graph);
  const CUstream stream = newStream();
  Gate gate(stream);
  SAY(cuGraphLaunch(instance, stream));
  sayUpdate("while a launch waits", instance, other);
  SAY(cuGraphLaunch(instance, stream));
  gate.open();
  sayDeviceBytes("both", memory, 12);
  const auto fill = fillOf(memory + 4, 3, 2);
  unsigned isEnabled;
  SAY(cuGraphExecMemsetNodeSetParams(instance, nodesOf(other)[0], &fill, context));
  SAY(cuGraphNodeSetEnabled(instance, nodesOf(other)[0], 0));
  SAY(cuGraphNodeSetEnabled(instance, node, 0));
  sayUpdate("while disabled", instance, other);
  SAY(cuGraphExecMemsetNodeSetParams(instance, node, &fill, context));
  SAY(cuGraphNodeGetEnabled(instance, node, &isEnabled)), SAY(isEnabled), SAY(run(instance));
  sayDeviceBytes("disabled", memory, 12);
  SAY(cuGraphNodeSetEnabled(instance, node, 2)), SAY(cuGraphNodeGetEnabled(instance, node, &isEnabled)), SAY(isEnabled);
  SAY(run(instance));
  sayDeviceBytes("enabled", memory, 12);
}

SECTION(pairing) {
  const CUcontext context = start();
  const CUdeviceptr memory = deviceBytes(12);
  const CUgraph graph = shaped({{}, {}, {0}, {1}}, memory);
  const CUgraphExec instance = instanceOf(graph);
  sayUpdate("crossed", instance, shaped({{}, {}, {1}, {0}}, memory + 4));
  const auto fill = fillOf(memory + 8, 2, 1);
  SAY(cuGraphExecMemsetNodeSetParams(instance, nodesOf(graph)[0], &fill, context)), SAY(run(instance));
  sayDeviceBytes("without the partner of the first node", memory, 12);
}

SECTION(otherChildren) {
  const CUcontext context = start();
  const CUdeviceptr memory = deviceBytes(12);
  const CUgraph inner = graphOf(fillOf(memory, 1, 2)), graph = graphOf(inner);
  const CUgraphNode node = nodesOf(graph)[0], innerNode = nodesOf(childOf(node))[0];
  const CUgraphExec instance = instanceOf(graph);
  SAY(cuGraphExecChildGraphNodeSetParams(instance, node, newGraph()));
  SAY(cuGraphExecChildGraphNodeSetParams(instance, node, graphOf(copyOf(memory, memory + 4, 2))));
  SAY(cuGraphExecChildGraphNodeSetParams(instance, node, graphOf(fillOf(memory + 2, 2, 2)))), SAY(run(instance));
  const auto fill = fillOf(memory + 4, 3, 2);
  SAY(cuGraphExecMemsetNodeSetParams(instance, nodesOf(inner)[0], &fill, context));
  SAY(cuGraphExecMemsetNodeSetParams(instance, innerNode, &fill, context)), SAY(run(instance));
  SAY(cuGraphNodeSetEnabled(instance, innerNode, 0));
  sayDeviceBytes("written", memory, 12);
}
