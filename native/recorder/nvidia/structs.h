// The driver's constants and structs that the recorder and the stand-ins read. header-check.cc checks them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace recorder {

// The recorder never looks behind a handle, and logs it as a number.
using Handle = uint64_t;

namespace driver {

constexpr Handle kLegacyStream = 1, kPerThreadStream = 2;
constexpr int kNotReady = 600, kCaptureUnsupported = 900, kCaptureInvalidated = 901, kCaptureUnjoined = 904;
constexpr int kCapturing = 1, kRelaxedCapture = 2, kNonBlocking = 1, kPortableAndMapped = 3;
constexpr int kHostMemory = 1, kArrayMemory = 3, kReadDuringCall = 2, kPointerOperand = 1;
// After one of these, the context runs nothing more. The other codes from 700 on are plain refusals.
constexpr int kCrashes[] = {700, 702, 710, 714, 715, 716, 717, 718, 719};
constexpr int kDeinitialized = 4;
// The keys of a launch's `extra`.
constexpr uintptr_t kBufferKey = 1, kBufferSizeKey = 2;

enum NodeType : int {
  kKernelNode,
  kCopyNode,
  kFillNode,
  kHostNode,
  kChildNode,
  kEmptyNode,
  kWaitNode,
  kRecordNode,
  kAllocNode = 10,
  kFreeNode,
};
enum ValueOperation : int { kWait32 = 1, kWrite32 = 2, kWait64 = 4, kWrite64 = 5 };

struct Copy2d {
  struct End {
    size_t x, y;
    int type;
    uint64_t host, device, array;
    size_t pitch;
  } from, to;
  size_t bytes, rows;
};
struct Copy3d {
  struct End {
    size_t x, y, z, level;
    int type;
    uint64_t host, device, array, context;
    size_t pitch, rows;
  } from, to;
  size_t bytes, rows, layers;
};

inline Copy3d inLayers(const Copy2d& copy) {
  const auto endOf = [](const Copy2d::End& end) {
    return Copy3d::End{end.x, end.y, 0, 0, end.type, end.host, end.device, end.array, 0, end.pitch, 0};
  };
  return {endOf(copy.from), endOf(copy.to), copy.bytes, copy.rows, 1};
}

// Where one end of a copy starts, and how far apart its rows and its layers lie.
struct Steps {
  uint64_t start, pitch, layerPitch;
};
// A pitch or a count of rows that is 0 means that there are no gaps. An array has no address.
inline Steps stepsOf(const Copy3d& copy, const Copy3d::End& end) {
  const uint64_t pitch = end.pitch ? end.pitch : end.x + copy.bytes;
  const uint64_t layerPitch = pitch * (end.rows ? end.rows : end.y + copy.rows);
  const uint64_t base = end.type == kHostMemory ? end.host : end.device;
  return {end.type == kArrayMemory ? 0 : base + end.z * layerPitch + end.y * pitch + end.x, pitch, layerPitch};
}

struct CopyAttributes {
  int sourceOrder, others[5];
};
struct BatchedCopy3d {
  struct End {
    int type;
    uint64_t address, pitch, rows, hint;
  } from, to;
  size_t bytes, rows, layers;
  int sourceOrder, flags;
};
struct KernelNode {
  Handle function;
  uint32_t sizes[7];
  void **parameters, **extra;
  Handle kernel, context;
};
struct FillNode {
  uint64_t to, pitch;
  uint32_t value, width;
  size_t elements, rows;
};
struct HostNode {
  void (*function)(void*);
  void* argument;
};
struct AllocNode {
  uint64_t poolAndAccess[13], bytes, address;
};
// CUgraphNodeParams. Every type's parameters begin at `host`, except a copy's.
struct AnyNode {
  int type, unused[3];
  HostNode host;
  Copy3d copy;
};
struct ValueStep {
  int operation;
  uint64_t address, value;
  uint32_t flags;
  uint64_t unused[2];
};
struct LaunchConfig {
  uint32_t sizes[7];
  Handle stream;
};

}  // namespace driver
}  // namespace recorder
