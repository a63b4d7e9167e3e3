#include "graph.h"

namespace nogpu {

namespace {

auto& graphs = lasting<Handles<Graph>>();
auto& nodes = lasting<Handles<Node>>();

}  // namespace

unsigned newGraphId() {
  static unsigned last = 0;
  return ++last;
}

Graph& newGraph() {
  Graph& graph = *graphs.add();
  graph.id = newGraphId();
  return graph;
}

Graph& graphAt(Handle handle) { return *graphs.at(handle, kInvalidValue); }

Graph& cloneOf(const Graph& original) {
  require(!original.hasMemoryNodes, kNotSupported);
  Graph& clone = newGraph();
  clone.userObjects = original.userObjects;
  for (const auto& [handle, node] : original.nodes) {
    Node& copy = addNode(clone, {}, node->content);
    copy.attributes = node->attributes;
    if (node->child) adopt(copy, cloneOf(*node->child));
    clone.clones[handle] = copy.handle;
  }
  for (const auto& [handle, node] : original.nodes)
    for (const auto& [from, data] : inOrder(node->before))
      link(nodeAt(clone.clones[from]), nodeAt(clone.clones[handle]), data);
  return clone;
}

void adopt(Node& node, Graph& child) {
  if (node.child) destroy(*node.child);
  node.child = &child;
  child.owner = &node;
  node.graph->hasMemoryNodes |= child.hasMemoryNodes;
}

void destroy(Graph& graph) {
  for (const auto& [handle, node] : graph.nodes) {
    if (node->child) destroy(*node->child);
    nodes.remove(handle);
  }
  graphs.remove(graph.handle);
}

Node* findNode(Handle handle) { return nodes.find(handle); }

Node& nodeAt(Handle handle) { return given(findNode(handle)); }

Node& nodeAt(Handle handle, int type) {
  Node& node = nodeAt(handle);
  require(node.type() == type);
  return node;
}

std::vector<Dependency> dependenciesIn(const Graph& graph, const Handle* handles, const EdgeData* data, size_t count) {
  require(handles || count == 0);
  std::vector<Dependency> dependencies;
  std::set<Handle> seen;
  for (size_t index = 0; index < count; index++) {
    require(nodeAt(handles[index]).graph == &graph && seen.insert(handles[index]).second);
    dependencies.push_back({handles[index], data ? data[index] : 0});
  }
  return dependencies;
}

Node& addNode(Graph& graph, const std::vector<Dependency>& dependencies, SharedContent content) {
  Node& node = *nodes.add();
  node.graph = &graph;
  node.id = graph.nextNodeId++;
  node.content = std::move(content);
  graph.nodes.emplace_hint(graph.nodes.end(), node.handle, &node);
  for (const auto& [handle, data] : dependencies) link(nodeAt(handle), node, data);
  return node;
}

void destroy(Node& node) {
  for (const auto& each : node.before) nodeAt(each.first).after.erase(node.handle);
  for (const auto& each : node.after) nodeAt(each.first).before.erase(node.handle);
  if (node.child) destroy(*node.child);
  node.graph->nodes.erase(node.handle);
  nodes.remove(node.handle);
}

void checkEdge(const Node& from, int toType, EdgeData data) {
  // From the lowest byte up: the source's port, the target's port, and the type.
  constexpr EdgeData kOnTrigger = 1, kOnLaunch = 2, kProgrammatic = 1 << 16;
  if (data == 0) return;
  require(from.type() == abi::kKernelNode);
  if (data == kOnLaunch) return;
  require(toType == abi::kKernelNode && (data == (kProgrammatic | kOnTrigger) || data == (kProgrammatic | kOnLaunch)));
}

void link(Node& from, Node& to, EdgeData data) {
  static uint64_t turns = 0;
  from.after[to.handle] = to.before[from.handle] = {++turns, data};
}

void unlink(Node& from, Node& to) {
  from.after.erase(to.handle);
  to.before.erase(from.handle);
}

std::vector<Dependency> inOrder(const std::map<Handle, Node::Edge>& edges) {
  std::map<uint64_t, Dependency> byTurn;
  for (const auto& [node, edge] : edges) byTurn[edge.turn] = {node, edge.data};
  std::vector<Dependency> ordered;
  for (const auto& each : byTurn) ordered.push_back(each.second);
  return ordered;
}

}  // namespace nogpu
