// The calls about a graph as a whole, and about its shape.
#include <algorithm>
#include <cstdio>

#include "../entry/entry.h"
#include "graph.h"

namespace nogpu {

namespace {

// If `nodes` is null, this gives only the total count. Otherwise it fills `nodes`, and pads it with zeros.
void giveList(const std::vector<Dependency>& all, Handle* nodes, EdgeData* edges, size_t* count) {
  const size_t room = given(count);
  require(nodes ? room > 0 : !edges);
  const size_t filled = nodes ? std::min(room, all.size()) : 0;
  for (size_t index = 0; index < filled && !edges; index++) require(!all[index].data, kLossyQuery);
  for (size_t index = 0; nodes && index < room; index++) {
    nodes[index] = index < filled ? all[index].node : 0;
    if (edges) edges[index] = index < filled ? all[index].data : 0;
  }
  *count = nodes ? filled : all.size();
}

void getEdges(Handle graph, Handle* from, Handle* to, EdgeData* edges, size_t* count) {
  std::vector<Dependency> sources, targets;
  for (const auto& [handle, node] : graphAt(graph).nodes) {
    for (const Dependency& target : inOrder(node->after)) {
      sources.push_back({handle, 0});
      targets.push_back(target);
    }
  }
  require(!from == !to);
  size_t room = given(count);
  giveList(targets, to, edges, count);
  giveList(sources, from, nullptr, &room);
}

void getDependencies(Handle node, Handle* nodes, EdgeData* edges, size_t* count) {
  giveList(inOrder(nodeAt(node).before), nodes, edges, count);
}

void getDependents(Handle node, Handle* nodes, EdgeData* edges, size_t* count) {
  giveList(inOrder(nodeAt(node).after), nodes, edges, count);
}

// As in the driver, the edges before a refused one stay changed.
template <bool isAdding>
void changeEdges(Handle handle, const Handle* sources, const Handle* targets, const EdgeData* edges, size_t count) {
  const Graph& graph = graphAt(handle);
  require(count == 0 || (sources && targets));
  require(isAdding || !graph.hasMemoryNodes, kNotSupported);
  for (size_t index = 0; index < count; index++) {
    Node &from = nodeAt(sources[index]), &to = nodeAt(targets[index]);
    require(from.graph == &graph && to.graph == &graph && &from != &to && from.after.count(to.handle) != isAdding);
    const EdgeData data = edges ? edges[index] : 0;
    checkEdge(from, to.type(), data);
    isAdding ? link(from, to, data) : unlink(from, to);
  }
}

template <bool isAdding>
void changePlainEdges(Handle graph, const Handle* sources, const Handle* targets, size_t count) {
  changeEdges<isAdding>(graph, sources, targets, nullptr, count);
}

void print(FILE* file, const Graph& graph) {
  constexpr const char* kNames[] = {"KERNEL",    "MEMCPY",     "MEMSET",       "HOST", "GRAPH",
                                    "EMPTY",     "EVENT_WAIT", "EVENT_RECORD", "",     "",
                                    "MEM_ALLOC", "MEM_FREE",   "BATCH_MEM_OP"};
  fprintf(file, "subgraph cluster_%u {\nlabel=\"graph_%u\";\n", graph.id, graph.id);
  for (const auto& [handle, node] : graph.nodes) {
    fprintf(file, "\"graph_%u_node_%u\"[label=\"%u\\n%s\"];\n", graph.id, node->id, node->id, kNames[node->type()]);
    for (const auto& each : node->before)
      fprintf(file, "\"graph_%u_node_%u\" -> \"graph_%u_node_%u\";\n", graph.id, nodeAt(each.first).id, graph.id,
              node->id);
  }
  fputs("}\n", file);
  for (const auto& each : graph.nodes)
    if (each.second->child) print(file, *each.second->child);
}

}  // namespace

DRIVER_CALL(cuGraphCreate, Handle* graph, unsigned flags) {
  require(graph && !flags);
  *graph = newGraph().handle;
}

DRIVER_CALL(cuGraphDestroy, Handle handle) {
  Graph& graph = graphAt(handle);
  require(!graph.owner);
  require(!graph.isBeingCaptured, kIllegalState);
  destroy(graph);
}

DRIVER_CALL(cuGraphClone, Handle* clone, Handle original) {
  require(clone);
  *clone = cloneOf(graphAt(original)).handle;
}

DRIVER_CALL(cuGraphNodeFindInClone, Handle* node, Handle original, Handle clone) {
  const auto& clones = graphAt(clone).clones;
  require(clones.count(original));
  given(node) = nodeAt(clones.at(original)).handle;
}

DRIVER_CALL(cuGraphDestroyNode, Handle handle) {
  Node& node = nodeAt(handle);
  require(!node.graph->isBeingCaptured, kIllegalState);
  require(!node.graph->hasMemoryNodes, kNotSupported);
  destroy(node);
}

DRIVER_CALL(cuGraphGetId, Handle graph, unsigned* id) { given(id) = graphAt(graph).id; }
DRIVER_CALL(cuGraphNodeGetType, Handle node, int* type) { given(type) = nodeAt(node).type(); }
DRIVER_CALL(cuGraphNodeGetLocalId, Handle node, unsigned* id) { given(id) = nodeAt(node).id; }
DRIVER_CALL(cuGraphNodeGetContainingGraph, Handle node, Handle* graph) { given(graph) = nodeAt(node).graph->handle; }

DRIVER_CALL(cuGraphNodeGetToolsId, Handle handle, uint64_t* id) {
  const Node& node = nodeAt(handle);
  given(id) = uint64_t{node.graph->id} << 32 | node.id;
}

DRIVER_CALL(cuGraphGetNodes, Handle handle, Handle* nodes, size_t* count) {
  const Graph& graph = graphAt(handle);
  if (!nodes) return void(given(count) = graph.nodes.size());
  std::vector<Dependency> all;
  for (const auto& each : graph.nodes) all.push_back({each.first, 0});
  giveList(all, nodes, nullptr, count);
}

DRIVER_CALL(cuGraphGetRootNodes, Handle graph, Handle* nodes, size_t* count) {
  std::vector<Dependency> roots;
  for (const auto& [handle, node] : graphAt(graph).nodes)
    if (node->before.empty()) roots.push_back({handle, 0});
  std::reverse(roots.begin(), roots.end());
  giveList(roots, nodes, nullptr, count);
}

DRIVER_CALL(cuGraphGetEdges, Handle graph, Handle* from, Handle* to, size_t* count) {
  getEdges(graph, from, to, nullptr, count);
}

DRIVER_CALL(cuGraphNodeGetDependencies, Handle node, Handle* nodes, size_t* count) {
  getDependencies(node, nodes, nullptr, count);
}

DRIVER_CALL(cuGraphNodeGetDependentNodes, Handle node, Handle* nodes, size_t* count) {
  getDependents(node, nodes, nullptr, count);
}

DRIVER_CALL_IS(cuGraphGetEdges_v2, getEdges);
DRIVER_CALL_IS(cuGraphNodeGetDependencies_v2, getDependencies);
DRIVER_CALL_IS(cuGraphNodeGetDependentNodes_v2, getDependents);
DRIVER_CALL_IS(cuGraphAddDependencies, changePlainEdges<true>);
DRIVER_CALL_IS(cuGraphAddDependencies_v2, changeEdges<true>);
DRIVER_CALL_IS(cuGraphRemoveDependencies, changePlainEdges<false>);
DRIVER_CALL_IS(cuGraphRemoveDependencies_v2, changeEdges<false>);

// It gives types and edges, whatever details the flags ask for.
DRIVER_CALL(cuGraphDebugDotPrint, Handle handle, const char* path, unsigned) {
  const Graph& graph = graphAt(handle);
  FILE* file = fopen(&given(path), "we");
  require(file, kOperatingSystem);
  fputs("digraph dot {\n", file);
  print(file, graph);
  fputs("}\n", file);
  require(fclose(file) == 0, kOperatingSystem);
}

}  // namespace nogpu
