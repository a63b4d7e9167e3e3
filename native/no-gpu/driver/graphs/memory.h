// Memory that graphs allocate.
#pragma once

#include "graph.h"

namespace nogpu {

// Its addresses are its own for as long as a node names it, or it is live.
struct GraphMemory {
  Address address;
  uint64_t bytes;
  Device* device;

  ~GraphMemory();
};

// Each gives the content of a node that must then be added to `graph`.
Content allocationIn(Graph& graph, Device& device, uint64_t bytes);
Content freeIn(Graph& graph, Address address);

}  // namespace nogpu
