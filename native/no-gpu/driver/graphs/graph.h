// Graphs, as the program builds them.
#pragma once

#include "content.h"

namespace nogpu {

// CUgraphEdgeData, which is 0 for a plain edge.
using EdgeData = uint64_t;
using KernelAttributes = std::map<int, std::array<int, 16>>;

constexpr int kCooperative = 2;

struct Graph;
struct UserObject;

// A node for another to follow.
struct Dependency {
  Handle node;
  EdgeData data;
};

struct Node {
  struct Edge {
    // Counts up as edges are made, since the getters list them in that order.
    uint64_t turn;
    EdgeData data;
  };

  Handle handle;
  Graph* graph;
  unsigned id;
  SharedContent content;
  KernelAttributes attributes;
  Graph* child = nullptr;
  // By the node at the other end.
  std::map<Handle, Edge> before, after;

  int type() const { return content->type; }
};

struct Graph {
  Handle handle;
  unsigned id, nextNodeId = 0;
  // Handles only grow, so this is in order of creation.
  std::map<Handle, Node*> nodes;
  // The node whose child it is.
  Node* owner = nullptr;
  // In a clone: its nodes, by those of the original.
  std::map<Handle, Handle> clones;
  bool isBeingCaptured = false;
  // It, or a child, has nodes that allocate or free.
  bool hasMemoryNodes = false;
  // The addresses that it frees and does not allocate again, each with the id of the node that frees it.
  std::map<Address, unsigned> freed;
  // Its latest executable graph. A graph with memory nodes may have only one at a time.
  Handle instance = 0;
  // The user objects that it retains, each with its count of references.
  std::map<std::shared_ptr<UserObject>, uint64_t> userObjects;
};

// Graphs and executable graphs share one sequence of ids.
unsigned newGraphId();

Graph& newGraph();
Graph& graphAt(Handle handle);
Graph& cloneOf(const Graph& original);
// The graph becomes the node's child, in place of any other.
void adopt(Node& node, Graph& child);
void destroy(Graph& graph);

Node* findNode(Handle handle);
Node& nodeAt(Handle handle);
Node& nodeAt(Handle handle, int type);

// `data` may be null. It refuses a node of another graph, and one that is given twice.
std::vector<Dependency> dependenciesIn(const Graph& graph, const Handle* nodes, const EdgeData* data, size_t count);
Node& addNode(Graph& graph, const std::vector<Dependency>& dependencies, SharedContent content);
void destroy(Node& node);

void checkEdge(const Node& from, int toType, EdgeData data);
void link(Node& from, Node& to, EdgeData data);
void unlink(Node& from, Node& to);
// A node's `before` or `after`, in order of creation.
std::vector<Dependency> inOrder(const std::map<Handle, Node::Edge>& edges);

}  // namespace nogpu
