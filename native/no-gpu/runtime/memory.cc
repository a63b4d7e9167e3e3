// Allocations, pools, advice, and questions about a pointer.
#include "entry.h"
#include "shapes.h"

namespace cudart {
namespace {

// cudaPointerAttributes, without what is reserved.
struct PointerAttributes {
  unsigned type;
  int device;
  const void *onDevice, *onHost;
};

constexpr unsigned kUnregistered = 0, kManagedMemory = 3, kElementBytes = 4;
constexpr int kNoSuchDevice = -2;

Status allocateRows(char** address, size_t* pitch, size_t bytes, size_t rows) {
  if (!address || !pitch) return kInvalidValue;
  *address = nullptr, *pitch = 0;
  return bytes && rows ? DRIVER(cuMemAllocPitch_v2, address, pitch, bytes, rows, kElementBytes) : kSuccess;
}

Status allocatePinned(void** address, size_t bytes, unsigned flags) {
  if (!address) return kInvalidValue;
  *address = nullptr;
  return bytes ? DRIVER(cuMemHostAlloc, address, bytes, flags) : kSuccess;
}

}  // namespace

RUNTIME_CALL(cudaMalloc, void** address, size_t bytes) {
  if (!address) return kInvalidValue;
  *address = nullptr;
  return bytes ? DRIVER(cuMemAlloc_v2, address, bytes) : kSuccess;
}

RUNTIME_CALL(cudaMallocManaged, void** address, size_t bytes, unsigned flags) {
  if (!address) return kInvalidValue;
  *address = nullptr;
  return bytes ? DRIVER(cuMemAllocManaged, address, bytes, flags) : kSuccess;
}

RUNTIME_CALL(cudaMallocPitch, char** address, size_t* pitch, size_t bytes, size_t rows) {
  return allocateRows(address, pitch, bytes, rows);
}

RUNTIME_CALL(cudaMalloc3D, Pitched* memory, Extent extent) {
  size_t rows;
  if (!memory) return kInvalidValue;
  if (__builtin_mul_overflow(extent.rows, extent.layers, &rows)) return kMemoryAllocation;
  TRY(allocateRows(&memory->address, &memory->pitch, extent.bytes, rows));
  memory->bytes = extent.bytes, memory->rows = extent.rows;
  return kSuccess;
}

RUNTIME_CALL(cudaMallocHost, void** address, size_t bytes) { return allocatePinned(address, bytes, 0); }
RUNTIME_CALL(cudaHostAlloc, void** address, size_t bytes, unsigned flags) {
  return allocatePinned(address, bytes, flags);
}
FORWARD(RUNTIME_CALL, cudaFree, cuMemFree_v2, 1)
FORWARD(RUNTIME_CALL, cudaFreeHost, cuMemFreeHost, 1)

RUNTIME_CALL(cudaPointerGetAttributes, PointerAttributes* attributes, const void* address) {
  if (!attributes) return kInvalidValue;
  // The driver's numbers for the memory type, the device, the two pointers, and being managed.
  static constexpr int kAsked[] = {2, 9, 3, 4, 8};
  PointerAttributes found{};
  unsigned isManaged = 0;
  void* answers[] = {&found.type, &found.device, &found.onDevice, &found.onHost, &isManaged};
  TRY(DRIVER(cuPointerGetAttributes, unsigned{sizeof kAsked / sizeof *kAsked}, kAsked, answers, address));
  if (isManaged) found.type = kManagedMemory;
  if (found.type == kUnregistered) found.device = kNoSuchDevice;
  *attributes = found;
  return kSuccess;
}

FORWARD(RUNTIME_CALL, cudaMemGetInfo, cuMemGetInfo_v2, 2)
FORWARD(RUNTIME_CALL, cudaHostRegister, cuMemHostRegister_v2, 3)
FORWARD(RUNTIME_CALL, cudaHostUnregister, cuMemHostUnregister, 1)
FORWARD(RUNTIME_CALL, cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2, 3)
FORWARD(RUNTIME_CALL, cudaHostGetFlags, cuMemHostGetFlags, 2)

FORWARD(STREAM_CALL, cudaMallocAsync, cuMemAllocAsync, 3)
FORWARD(STREAM_CALL, cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync, 4)
FORWARD(STREAM_CALL, cudaFreeAsync, cuMemFreeAsync, 2)
FORWARD(RUNTIME_CALL, cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, 2)
FORWARD(RUNTIME_CALL, cudaDeviceGetMemPool, cuDeviceGetMemPool, 2)
FORWARD(RUNTIME_CALL, cudaDeviceSetMemPool, cuDeviceSetMemPool, 2)
FORWARD(RUNTIME_CALL, cudaMemPoolCreate, cuMemPoolCreate, 2)
FORWARD(RUNTIME_CALL, cudaMemPoolDestroy, cuMemPoolDestroy, 1)
FORWARD(RUNTIME_CALL, cudaMemPoolGetAccess, cuMemPoolGetAccess, 3)
FORWARD(RUNTIME_CALL, cudaMemPoolSetAccess, cuMemPoolSetAccess, 3)
FORWARD(RUNTIME_CALL, cudaMemPoolGetAttribute, cuMemPoolGetAttribute, 3)
FORWARD(RUNTIME_CALL, cudaMemPoolSetAttribute, cuMemPoolSetAttribute, 3)
FORWARD(RUNTIME_CALL, cudaMemPoolTrimTo, cuMemPoolTrimTo, 2)

FORWARD(STREAM_CALL, cudaStreamAttachMemAsync, cuStreamAttachMemAsync, 4)
FORWARD(RUNTIME_CALL, cudaMemRangeGetAttribute, cuMemRangeGetAttribute, 5)
FORWARD(RUNTIME_CALL, cudaMemRangeGetAttributes, cuMemRangeGetAttributes, 6)

#if CUDA_MAJOR == 12
FORWARD(RUNTIME_CALL, cudaMemAdvise, cuMemAdvise, 4)
FORWARD(RUNTIME_CALL, cudaMemAdvise_v2, cuMemAdvise_v2, 4)
FORWARD(STREAM_CALL, cudaMemPrefetchAsync, cuMemPrefetchAsync, 4)
FORWARD(STREAM_CALL, cudaMemPrefetchAsync_v2, cuMemPrefetchAsync_v2, 5)
#else
FORWARD(RUNTIME_CALL, cudaMemAdvise, cuMemAdvise_v2, 4)
FORWARD(STREAM_CALL, cudaMemPrefetchAsync, cuMemPrefetchAsync_v2, 5)
FORWARD(STREAM_CALL, cudaMemPrefetchBatchAsync, cuMemPrefetchBatchAsync, 8)
FORWARD(STREAM_CALL, cudaMemDiscardBatchAsync, cuMemDiscardBatchAsync, 5)
FORWARD(STREAM_CALL, cudaMemDiscardAndPrefetchBatchAsync, cuMemDiscardAndPrefetchBatchAsync, 8)
FORWARD(RUNTIME_CALL, cudaMemGetDefaultMemPool, cuMemGetDefaultMemPool, 3)
FORWARD(RUNTIME_CALL, cudaMemGetMemPool, cuMemGetMemPool, 3)
FORWARD(RUNTIME_CALL, cudaMemSetMemPool, cuMemSetMemPool, 3)
#endif

}  // namespace cudart
