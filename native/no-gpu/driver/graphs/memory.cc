// The nodes that allocate and free, and the addresses that they get.
#include "memory.h"

#include "../entry/entry.h"
#include "../memory/allocations.h"

namespace nogpu {

namespace {

constexpr int kPinnedType = 1;
// So that an allocation costs the same in a graph of any size.
constexpr size_t kMostNodesSearched = 64;

auto& byAddress = lasting<std::map<Address, std::weak_ptr<GraphMemory>>>();

// Finds memory of the same size that the graph freed shortly before. A real driver reuses that address too.
std::shared_ptr<GraphMemory> reusable(const Graph& graph, const std::vector<Dependency>& dependencies,
                                      const Device& device, const AllocationNode& wanted) {
  if (graph.freed.empty() || wanted.accessCount) return nullptr;
  std::vector<Handle> earlier;
  for (const Dependency& each : dependencies) earlier.push_back(each.node);
  for (size_t index = 0; index < std::min(earlier.size(), kMostNodesSearched); index++) {
    const Node& node = nodeAt(earlier[index]);
    const auto& memory = node.content->memory;
    const auto freed = memory ? graph.freed.find(memory->address) : graph.freed.end();
    if (freed != graph.freed.end() && freed->second == node.id && memory->graph == graph.handle &&
        memory->device == &device && memory->bytes == wanted.bytes && memory->access.empty())
      return memory;
    for (auto each = node.before.begin(); each != node.before.end() && earlier.size() < kMostNodesSearched; each++)
      earlier.push_back(each->first);
  }
  return nullptr;
}

AllocationNode allocationOf(const Device& device, uint64_t bytes) {
  return {kPinnedType, 0, {Location::kDevice, device.ordinal}, {}, nullptr, 0, bytes, 0};
}

Device& deviceOf(const Location& location, Status otherwise = kInvalidValue) {
  require(location.type == Location::kDevice);
  return deviceAt(location.id, otherwise);
}

Content place(Graph& graph, const std::vector<Dependency>& dependencies, AllocationNode& wanted) {
  require(!graph.owner, kNotSupported);
  Device& device = deviceOf(wanted.location);
  Content content(abi::kAllocNode);
  auto& memory = content.memory = reusable(graph, dependencies, device, wanted);
  if (!memory) {
    Allocation allocation{Allocation::kGraph, 0, wanted.bytes, &device};
    allocation.isLive = false;
    memory.reset(new GraphMemory{allocate(allocation).start, wanted.bytes, &device, graph.handle});
    memory->access.assign(wanted.access, wanted.access + wanted.accessCount);
    byAddress[memory->address] = memory;
  }
  memory->isFreedByItsGraph = false;
  graph.freed.erase(wanted.address = memory->address);
  graph.hasMemoryNodes = true;
  return content;
}

}  // namespace

GraphMemory::~GraphMemory() {
  byAddress.erase(address);
  release(*allocationAt(address));
}

std::shared_ptr<GraphMemory> graphMemoryAt(Address address) {
  require(byAddress.count(address));
  return byAddress[address].lock();
}

Content allocationIn(Graph& graph, const std::vector<Dependency>& dependencies, AllocationNode& wanted) {
  require(wanted.bytes && wanted.type == kPinnedType && (wanted.access || !wanted.accessCount));
  require(!wanted.handleTypes, kNotSupported);
  for (size_t index = 0; index < wanted.accessCount; index++) deviceOf(wanted.access[index].location, kInvalidDevice);
  countAllocation();
  return place(graph, dependencies, wanted);
}

Content allocationIn(Graph& graph, const std::vector<Dependency>& dependencies, Device& device, uint64_t bytes) {
  AllocationNode wanted = allocationOf(device, bytes);
  return place(graph, dependencies, wanted);
}

Content freeIn(Graph& graph, Address address) {
  require(!graph.owner, kNotSupported);
  Content content(abi::kFreeNode);
  GraphMemory& memory = *(content.memory = graphMemoryAt(address));
  const bool isOwn = memory.graph == graph.handle;
  require(!memory.isFreedByItsGraph && !(isOwn && memory.isFreedByOthers) && !graph.freed.count(address));
  (isOwn ? memory.isFreedByItsGraph : memory.isFreedByOthers) = true;
  graph.freed[address] = graph.nextNodeId;
  graph.hasMemoryNodes = true;
  return content;
}

AllocationNode allocationOf(const GraphMemory& memory) {
  AllocationNode node = allocationOf(*memory.device, memory.bytes);
  node.access = memory.access.data();
  node.accessCount = memory.access.size();
  node.address = memory.address;
  return node;
}

}  // namespace nogpu
