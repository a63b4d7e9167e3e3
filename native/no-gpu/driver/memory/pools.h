// The pools of stream-ordered memory. A pool reserves some of its GPU's capacity, but no addresses.
#pragma once

#include <array>

#include "../devices/devices.h"

namespace nogpu {

struct Pool {
  Handle handle;
  Device* device;
  // 0 if it has no bound.
  uint64_t mostBytes = 0;
  uint64_t releaseThreshold = 0;
  uint64_t reservedBytes = 0, peakReservedBytes = 0, usedBytes = 0, peakUsedBytes = 0;
  std::array<int, 3> reusePolicies{1, 1, 1};
  std::array<uint8_t, kMostDevices> access{};

  void addUse(uint64_t bytes);
  void trimTo(uint64_t keptBytes);
  ~Pool() { device->usedBytes -= reservedBytes; }
};

// Call when the host has waited for work, which is when the driver trims its pools.
void trimPoolsToThresholds();

// Takes some of a GPU's room, if need be from what other pools hold unused. It throws kOutOfMemory.
void takeRoom(Device& device, uint64_t bytes, const Pool* asking = nullptr);

}  // namespace nogpu
