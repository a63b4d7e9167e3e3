// What a function says of itself, on a GPU with an H100's limits.
#pragma once

#include "modules.h"

namespace nogpu {

// CUfunction_attribute.
enum FunctionAttribute : int {
  kMostThreads,
  kStaticSharedBytes,
  kConstantBytes,
  kLocalBytes,
  kRegisters,
  kPtxVersion,
  kBinaryVersion,
  kCacheMode,
  kMostDynamicSharedBytes,
  kSharedCarveout,
  kNeedsCluster,
  kClusterWidth,
  kClusterHeight,
  kClusterDepth,
  kAllowsLargeClusters,
  kClusterPolicy,
  kFunctionAttributeCount,
};

constexpr int kMostBlockThreads = 1024, kProcessors = 132;

int attributeOf(const Function& function, int attribute);

// How many of its blocks one multiprocessor holds at once.
int residentBlocks(const Function& function, uint64_t threads, uint64_t dynamicSharedBytes);

// The most blocks in one of its clusters.
inline unsigned mostClusterBlocks(const Function& function) {
  return attributeOf(function, kAllowsLargeClusters) ? 16 : 8;
}

// CUlaunchConfig.
struct FullLaunchConfig {
  struct Attribute {
    enum Kind : int { kCooperative = 2, kClusterSizes = 4 };
    int kind;
    alignas(8) uint32_t values[16];
  };
  uint32_t sizes[7];
  Handle stream;
  const Attribute* attributes;
  unsigned attributeCount;

  // The last of that kind, or null.
  const uint32_t* valuesOf(Attribute::Kind kind) const {
    require(attributes || attributeCount == 0);
    for (unsigned index = attributeCount; index-- > 0;)
      if (attributes[index].kind == kind) return attributes[index].values;
    return nullptr;
  }
};

// The blocks in each cluster of this launch, or 0 if it has none. It refuses sizes that the driver does.
unsigned clusterBlocks(const Function& function, const FullLaunchConfig& config);

}  // namespace nogpu
