#include "memory.h"

#include "../memory/allocations.h"
#include "capture.h"

namespace nogpu {

namespace {

auto& byAddress = lasting<std::map<Address, std::weak_ptr<GraphMemory>>>();

}  // namespace

GraphMemory::~GraphMemory() {
  byAddress.erase(address);
  release(*allocationAt(address));
}

Content allocationIn(Graph& graph, Device& device, uint64_t bytes) {
  Allocation wanted{Allocation::kGraph, 0, bytes, &device};
  wanted.isLive = false;
  Content content(abi::kAllocNode);
  content.memory.reset(new GraphMemory{allocate(wanted).start, bytes, &device});
  byAddress[content.memory->address] = content.memory;
  graph.hasMemoryNodes = true;
  return content;
}

Content freeIn(Graph& graph, Address address) {
  require(byAddress.count(address) && graph.freed.insert(address).second);
  Content content(abi::kFreeNode);
  content.memory = byAddress[address].lock();
  graph.hasMemoryNodes = true;
  return content;
}

void freeGraphMemory(Address address, const Pending&) {
  Allocation& allocation = given(allocationAt(address));
  require(allocation.isLive);
  setLive(allocation, false);
}

}  // namespace nogpu
