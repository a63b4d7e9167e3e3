// When graph memory is live, and how much of it a GPU has.
#include "../entry/entry.h"
#include "../memory/allocations.h"
#include "capture.h"
#include "memory.h"

namespace nogpu {

namespace {

// The driver reserves graph memory in units of this size, keeps it until a trim, and reports all of it as used.
constexpr uint64_t kGranule = 32 << 20;

struct Usage {
  std::map<Handle, uint64_t> liveBytesByGraph;
  uint64_t needed = 0, reserved = 0;
  // The high-water marks of used bytes and of reserved bytes.
  uint64_t highest[2] = {};

  void reserve(uint64_t bytes) {
    reserved = std::max(reserved, bytes);
    for (uint64_t& each : highest) each = std::max(each, reserved);
  }
};

auto& usages = lasting<std::map<const Device*, Usage>>();

uint64_t inGranules(uint64_t bytes) { return (bytes + kGranule - 1) / kGranule * kGranule; }

void changeLiveness(const GraphMemory& memory, bool isLive) {
  setLive(*allocationAt(memory.address), isLive);
  Usage& usage = usages[memory.device];
  uint64_t& bytes = usage.liveBytesByGraph[memory.graph];
  usage.needed -= inGranules(bytes);
  bytes = isLive ? bytes + memory.bytes : bytes - memory.bytes;
  usage.reserve(usage.needed += inGranules(bytes));
  if (bytes == 0) usage.liveBytesByGraph.erase(memory.graph);
}

// The most that a launch adds, at any point, to the live bytes of each GPU.
std::map<Device*, int64_t> peaksOf(const std::vector<const Content*>& nodes) {
  std::map<Device*, int64_t> added, peaks;
  std::map<const GraphMemory*, bool> liveness;
  for (const Content* node : nodes) {
    const GraphMemory& memory = *node->memory;
    const bool isLive = node->type == abi::kAllocNode;
    if (std::exchange(liveness.emplace(&memory, memory.isLive()).first->second, isLive) == isLive) continue;
    added[memory.device] += isLive ? memory.bytes : -memory.bytes;
    peaks[memory.device] = std::max(peaks[memory.device], added[memory.device]);
  }
  return peaks;
}

// The attributes are, in order: used bytes, their high-water mark, reserved bytes, and their high-water mark.
uint64_t& attributeOf(int ordinal, unsigned attribute) {
  Usage& usage = usages[&deviceAt(ordinal)];
  require(attribute < 4);
  return attribute % 2 ? usage.highest[attribute / 2] : usage.reserved;
}

}  // namespace

void checkLaunch(const std::vector<const Content*>& nodes, bool freesOnLaunch) {
  std::set<const GraphMemory*> seen;
  for (const Content* node : nodes) {
    const bool isLive = node->memory->isLive();
    if (seen.insert(node->memory.get()).second)
      require(node->type == abi::kFreeNode ? isLive : !isLive || freesOnLaunch);
  }
}

void reserveFor(const std::vector<const Content*>& nodes) {
  for (const auto& [device, bytes] : peaksOf(nodes)) {
    require(device->usedBytes + bytes <= device->capacity, kOutOfMemory);
    usages[device].reserve(usages[device].needed + inGranules(bytes));
  }
}

void beginLife(const std::shared_ptr<GraphMemory>& memory) {
  if (!memory->isLive()) changeLiveness(*memory, true);
  memory->heldWhileLive = memory;
}

void endLife(const std::shared_ptr<GraphMemory>& memory, const Pending& work) {
  if (memory->isLive()) changeLiveness(*memory, false);
  memory->heldWhileLive = nullptr;
  memory->lastFree = work;
  keepUntil(work, memory);
}

void freeGraphMemory(Address address, const Pending& work) {
  const auto memory = graphMemoryAt(address);
  require(memory->isLive());
  endLife(memory, work);
}

DRIVER_CALL(cuDeviceGraphMemTrim, int ordinal) {
  Usage& usage = usages[&deviceAt(ordinal)];
  usage.reserved = usage.needed;
}

DRIVER_CALL(cuDeviceGetGraphMemAttribute, int ordinal, unsigned attribute, uint64_t* value) {
  given(value) = attributeOf(ordinal, attribute);
}

DRIVER_CALL(cuDeviceSetGraphMemAttribute, int ordinal, unsigned attribute, const uint64_t* value) {
  uint64_t& highest = attributeOf(ordinal, attribute);
  require(attribute % 2 && given(value) == 0);
  highest = attributeOf(ordinal, attribute - 1);
}

}  // namespace nogpu
