// Copies of rows and layers, as the runtime's callers and the driver describe them.
#pragma once

#include "status.h"

namespace cudart {

// cudaMemcpyKind
enum Direction : unsigned { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice, kInferred };

struct Extent {
  size_t bytes, rows, layers;
};

// cudaPitchedPtr
struct Pitched {
  char* address;
  size_t pitch, bytes, rows;
};

struct Side {
  Handle array;
  Extent start;
  Pitched memory;
};

// cudaMemcpy3DParms
struct Copy3d {
  Side from, to;
  Extent extent;
  Direction direction;
};

// CUmemorytype
enum MemoryType : unsigned { kHostMemory = 1, kDeviceMemory, kArrayMemory, kAnyMemory };

// CUDA_MEMCPY3D, and with contexts CUDA_MEMCPY3D_PEER
struct DriverCopy3d {
  struct Side {
    Extent start;
    size_t level;
    MemoryType type;
    char *host, *device;
    Handle array, context;
    size_t pitch, rows;
  } from, to;
  Extent extent;
};

inline bool isEmpty(const Extent& extent) { return !extent.bytes || !extent.rows || !extent.layers; }

Copy3d copyOfRows(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t bytes, size_t rows,
                  Direction direction);
inline Copy3d copyOfBytes(void* to, const void* from, size_t bytes, Direction direction) {
  return copyOfRows(to, 0, from, 0, bytes, 1, direction);
}
Status copyToVariable(const void* symbol, const void* from, size_t bytes, size_t offset, Direction direction,
                      Copy3d& copy);
Status copyFromVariable(void* to, const void* symbol, size_t bytes, size_t offset, Direction direction, Copy3d& copy);

// Refuses what the runtime itself refuses.
Status forDriver(const Copy3d* given, DriverCopy3d& copy);
Copy3d fromDriver(const DriverCopy3d& copy);

}  // namespace cudart
