// The GPUs. Each describes itself as a card of compute capability 9.0 does.
#pragma once

#include "../handles.h"

namespace nogpu {

constexpr int kMostDevices = 64;

struct Device {
  int ordinal;
  uint64_t capacity, usedBytes = 0;
};

int deviceCount();
Device& deviceAt(int ordinal, Status otherwise = kInvalidDevice);

// As cuDeviceGetAttribute gives it.
int deviceAttribute(int attribute, const Device& device);

// CUmemLocation.
struct Location {
  enum Type : int { kDevice = 1, kHost, kHostNode, kCurrentHostNode };
  int type, id;
};

}  // namespace nogpu
