// The pages behind reserved addresses.
#pragma once

#include <array>

#include "../devices/devices.h"

namespace nogpu {

// CUmemAllocationProp.
struct PagesProperties {
  int type, handleTypes;
  Location location;
  uint64_t others[2];
};

// They end when their handle is released and their last mapping is gone.
struct Pages {
  Handle handle;
  Device* device;
  uint64_t bytes;
  PagesProperties properties;
  // Where their bytes are in the SparseBytes store. It is above every real address, so the two never collide.
  uint64_t position;
  int retains = 1;
  ~Pages();
};

enum AccessFlags : uint8_t { kNoAccess = 0, kReadAccess = 1, kFullAccess = 3 };

// CUmemAccessDesc.
struct Grant {
  Location location;
  int flags;
};

struct Mapping {
  Address start, end;
  std::shared_ptr<Pages> pages;
  // By GPU.
  std::array<uint8_t, kMostDevices> access;
};

// Or null.
const Mapping* mappingAt(Address address);

}  // namespace nogpu
