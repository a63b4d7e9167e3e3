// How many blocks fit on an H100, by their threads and their shared memory.
#include <algorithm>

#include "../entry/entry.h"
#include "attributes.h"

namespace nogpu {
namespace {

constexpr uint64_t kWarpThreads = 32, kProcessorWarps = 64, kProcessorBlocks = 32;
constexpr uint64_t kProcessorSharedBytes = 228 << 10, kReservedSharedBytes = 1024, kSharedUnitBytes = 128;

using SharedBytesFor = size_t (*)(int threads);

uint64_t unitsIn(uint64_t amount, uint64_t unit) { return (amount + unit - 1) / unit; }

const Function& asked(Handle function) { return functionOrKernel(currentContext(), function); }

void mostBlocks(int* blocks, Handle function, int threads, size_t sharedBytes, unsigned flags) {
  require(blocks && threads > 0 && flags <= 1);
  *blocks = residentBlocks(asked(function), threads, sharedBytes);
}

void bestBlockSize(int* grid, int* block, Handle function, SharedBytesFor sharedBytesFor, size_t sharedBytes, int limit,
                   unsigned flags) {
  require(grid && block && limit >= 0 && flags <= 1);
  const int most = std::min(attributeOf(asked(function), kMostThreads), limit ? limit : kMostBlockThreads);
  int bestThreads = 0, bestBlocks = 0;
  for (int warps = unitsIn(most, kWarpThreads); warps > 0; warps--) {
    const int threads = std::min<int>(warps * kWarpThreads, most);
    if (sharedBytesFor) withoutLock([&] { sharedBytes = sharedBytesFor(threads); });
    const int blocks = residentBlocks(asked(function), threads, sharedBytes);
    if (blocks * threads <= bestBlocks * bestThreads) continue;
    bestThreads = threads;
    bestBlocks = blocks;
  }
  *grid = bestBlocks * kProcessors;
  *block = bestThreads;
}

int residentBlocks(const Function& function, const FullLaunchConfig& config) {
  const auto& sizes = config.sizes;
  const uint64_t threads = uint64_t{sizes[3]} * sizes[4] * sizes[5];
  return threads ? residentBlocks(function, threads, sizes[6]) : 0;
}

}  // namespace

int residentBlocks(const Function& function, uint64_t threads, uint64_t dynamicSharedBytes) {
  if (threads > kMostBlockThreads) return 0;
  if (dynamicSharedBytes > uint64_t(attributeOf(function, kMostDynamicSharedBytes))) return 0;
  const uint64_t sharedBytes = function.kernel->sharedBytes + dynamicSharedBytes + kReservedSharedBytes;
  return std::min({kProcessorBlocks, kProcessorWarps / unitsIn(threads, kWarpThreads),
                   kProcessorSharedBytes / kSharedUnitBytes / unitsIn(sharedBytes, kSharedUnitBytes)});
}

unsigned clusterBlocks(const Function& function, const FullLaunchConfig& config) {
  const uint32_t* chosen = config.valuesOf(FullLaunchConfig::Attribute::kClusterSizes);
  if (!chosen && !attributeOf(function, kClusterWidth)) return 0;
  uint64_t blocks = 1;
  for (int axis = 0; axis < 3; axis++) {
    const uint32_t required = attributeOf(function, kClusterWidth + axis), size = chosen ? chosen[axis] : required;
    require(size > 0 && config.sizes[axis] % size == 0 && (!required || size == required), kInvalidClusterSize);
    require((blocks *= size) <= mostClusterBlocks(function), kInvalidClusterSize);
  }
  return blocks;
}

DRIVER_CALL_IS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, mostBlocks);
DRIVER_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, int* blocks, Handle function, int threads,
            size_t sharedBytes) {
  mostBlocks(blocks, function, threads, sharedBytes, 0);
}

DRIVER_CALL_IS(cuOccupancyMaxPotentialBlockSizeWithFlags, bestBlockSize);
DRIVER_CALL(cuOccupancyMaxPotentialBlockSize, int* grid, int* block, Handle function, SharedBytesFor sharedBytesFor,
            size_t sharedBytes, int limit) {
  bestBlockSize(grid, block, function, sharedBytesFor, sharedBytes, limit, 0);
}

DRIVER_CALL(cuOccupancyAvailableDynamicSMemPerBlock, size_t* bytes, Handle handle, int blocks, int threads) {
  require(bytes && blocks > 0 && threads > 0);
  const Function& function = asked(handle);
  require(blocks <= residentBlocks(function, threads, 0));
  const uint64_t share = kProcessorSharedBytes / blocks / kSharedUnitBytes * kSharedUnitBytes;
  *bytes = std::min<uint64_t>(share - function.kernel->sharedBytes, attributeOf(function, kMostDynamicSharedBytes));
}

DRIVER_CALL(cuOccupancyMaxPotentialClusterSize, int* blocks, Handle handle, const FullLaunchConfig* config) {
  require(blocks && config);
  const Function& function = asked(handle);
  *blocks = residentBlocks(function, *config) ? mostClusterBlocks(function) : 0;
}

DRIVER_CALL(cuOccupancyMaxActiveClusters, int* clusters, Handle handle, const FullLaunchConfig* config) {
  require(clusters && config);
  const Function& function = asked(handle);
  const unsigned blocks = std::max(1u, clusterBlocks(function, *config));
  *clusters = residentBlocks(function, *config) * kProcessors / blocks;
}

}  // namespace nogpu
