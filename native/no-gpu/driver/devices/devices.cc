#include "devices.h"

#include <algorithm>
#include <cstdio>
#include <vector>

#include "../entry/entry.h"
#include "../order/tasks.h"
#include "../settings.h"

namespace nogpu {
namespace {

constexpr uint64_t kDefaultCapacity = uint64_t{80} << 30;
constexpr char kName[] = "memtwin stand-in (no GPU)";

// The list ends at its first entry that is no GPU's number. The GPUs are all alike, so only their count matters.
int countVisible(int count) {
  const char* list = getenv("CUDA_VISIBLE_DEVICES");
  if (!list) return count;
  int visible = 0;
  for (int ordinal, length; sscanf(list, "%9d%n", &ordinal, &length) == 1 && ordinal >= 0 && ordinal < count;) {
    visible++;
    list += length + (list[length] == ',');
  }
  return std::min(visible, count);
}

std::vector<Device>& devices() {
  static auto& all = *[] {
    auto* made = new std::vector<Device>;
    const int count = countVisible(std::min<uint64_t>(setting("MEMTWIN_DEVICES", 1), kMostDevices));
    for (int ordinal = 0; ordinal < count; ordinal++)
      made->push_back({ordinal, setting("MEMTWIN_CAPACITY", kDefaultCapacity)});
    return made;
  }();
  return all;
}

void getUuid(unsigned char (*uuid)[16], int ordinal) {
  memcpy(given(uuid), "memtwin no GPU ", sizeof *uuid);
  (*uuid)[15] = deviceAt(ordinal).ordinal;
}

}  // namespace

int deviceCount() { return devices().size(); }

Device& deviceAt(int ordinal, Status otherwise) {
  require(ordinal >= 0 && ordinal < deviceCount(), otherwise);
  return devices()[ordinal];
}

DRIVER_CALL(cuDeviceGetCount, int* count) {
  refuseInHostFunction();
  given(count) = deviceCount();
}

DRIVER_CALL(cuDeviceGet, int* device, int ordinal) { given(device) = deviceAt(ordinal).ordinal; }

DRIVER_CALL(cuDeviceGetName, char* name, int bytes, int ordinal) {
  deviceAt(ordinal);
  require(name && bytes > 0);
  snprintf(name, bytes, "%s", kName);
}

DRIVER_CALL_IS(cuDeviceGetUuid, getUuid);
DRIVER_CALL_IS(cuDeviceGetUuid_v2, getUuid);

DRIVER_CALL(cuDeviceTotalMem_v2, size_t* bytes, int ordinal) { given(bytes) = deviceAt(ordinal).capacity; }

DRIVER_CALL(cuDeviceGetAttribute, int* value, int attribute, int ordinal) {
  given(value) = deviceAttribute(attribute, deviceAt(ordinal));
}

DRIVER_CALL(cuDeviceComputeCapability, int* major, int* minor, int ordinal) {
  constexpr int kMajor = 75, kMinor = 76;
  given(major) = deviceAttribute(kMajor, deviceAt(ordinal));
  given(minor) = deviceAttribute(kMinor, deviceAt(ordinal));
}

DRIVER_CALL(cuDeviceGetPCIBusId, char* text, int bytes, int ordinal) {
  require(text && bytes > 0);
  snprintf(text, bytes, "0000:%02X:00.0", deviceAt(ordinal).ordinal + 1);
}

DRIVER_CALL(cuDeviceGetByPCIBusId, int* device, const char* text) {
  unsigned first, second, third;
  const int parts = sscanf(&given(text), "%8x:%2x:%2x", &first, &second, &third);
  require(parts >= 2);
  given(device) = deviceAt((parts == 3 ? second : first) - 1).ordinal;
}

DRIVER_CALL(cuDeviceCanAccessPeer, int* canAccess, int ordinal, int peer) {
  given(canAccess) = &deviceAt(ordinal) != &deviceAt(peer);
}

// Attribute 1 is the link's performance rank. 2 and 3 say whether it supports access and atomics.
DRIVER_CALL(cuDeviceGetP2PAttribute, int* value, int attribute, int from, int to) {
  require(&deviceAt(from) != &deviceAt(to), kInvalidDevice);
  require(attribute >= 1 && attribute <= 5);
  given(value) = attribute == 2 || attribute == 3;
}

// With no profiler, they do nothing on a GPU either.
DRIVER_CALL(cuProfilerStart, void) { currentContext(); }
DRIVER_CALL(cuProfilerStop, void) { currentContext(); }

}  // namespace nogpu
