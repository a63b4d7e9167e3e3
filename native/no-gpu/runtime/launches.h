#pragma once

#include "status.h"

namespace cudart {

struct Dim3 {
  unsigned x, y, z;
};

// cudaLaunchConfig_t
struct LaunchConfig {
  Dim3 grid, block;
  size_t sharedBytes;
  Handle stream;
  const void* attributes;
  unsigned attributeCount;
};

// CUlaunchConfig
struct DriverLaunchConfig {
  Dim3 grid, block;
  unsigned sharedBytes;
  Handle stream;
  const void* attributes;
  unsigned attributeCount;
};

inline DriverLaunchConfig forDriver(const LaunchConfig& given) {
  const auto sharedBytes = static_cast<unsigned>(given.sharedBytes);
  return {given.grid, given.block, sharedBytes, given.stream, given.attributes, given.attributeCount};
}

}  // namespace cudart
