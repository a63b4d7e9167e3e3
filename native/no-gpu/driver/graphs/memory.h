// Memory that graphs allocate.
#pragma once

#include "graph.h"

namespace nogpu {

// CUDA_MEM_ALLOC_NODE_PARAMS.
struct AllocationNode {
  struct Access {
    Location location;
    int flags;
  };

  int type, handleTypes;
  Location location;
  uint64_t otherProperties[9];
  const Access* access;
  size_t accessCount, bytes;
  Address address;
};
static_assert(sizeof(AllocationNode) == sizeof(abi::AllocNode));

// It keeps its addresses while a node refers to it, while it is live, and while work that may use it is pending.
struct GraphMemory {
  Address address;
  uint64_t bytes;
  Device* device;
  // The graph that allocates it.
  Handle graph;
  std::vector<AllocationNode::Access> access = {};
  // Either its own graph or other graphs may have nodes that free it, but not both.
  bool isFreedByItsGraph = false, isFreedByOthers = false;
  std::shared_ptr<GraphMemory> heldWhileLive = {};
  // Its next allocation must follow this work.
  Pending lastFree = {};

  bool isLive() const { return heldWhileLive != nullptr; }
  ~GraphMemory();
};

// Each gives the content of a node that must then be added to `graph`. The first also sets the address in `wanted`.
Content allocationIn(Graph& graph, const std::vector<Dependency>& dependencies, AllocationNode& wanted);
Content allocationIn(Graph& graph, const std::vector<Dependency>& dependencies, Device& device, uint64_t bytes);
Content freeIn(Graph& graph, Address address);
AllocationNode allocationOf(const GraphMemory& memory);

// These take the contents of a graph's memory nodes, in the order of a launch. The first refuses a launch that would
// allocate what is live or free what is not, and the second one that would not fit.
void checkLaunch(const std::vector<const Content*>& nodes, bool freesOnLaunch);
void reserveFor(const std::vector<const Content*>& nodes);

void beginLife(const std::shared_ptr<GraphMemory>& memory);
// `work` is where the free lies in the order of work.
void endLife(const std::shared_ptr<GraphMemory>& memory, const Pending& work);
std::shared_ptr<GraphMemory> graphMemoryAt(Address address);

// Keeps an object alive until `work` is done. It is released under the lock, which the destructors of graph memory and
// user objects need.
inline void keepUntil(const Pending& work, std::shared_ptr<const void> kept) {
  if (!isDone(work)) schedule({work}, {[kept]() mutable { kept = nullptr; }});
}

}  // namespace nogpu
