#include "entry.h"
#include "shapes.h"

// Calls `queued` with `*stream` if `stream` is not null, and `blocking` otherwise.
#define EITHER(blocking, queued, ...) (stream ? DRIVER(queued, __VA_ARGS__, *stream) : DRIVER(blocking, __VA_ARGS__))

namespace cudart {
namespace {

// CUDA_MEMCPY2D
struct DriverCopy2d {
  struct Side {
    size_t column, row;
    MemoryType type;
    char *host, *device;
    Handle array;
    size_t pitch;
  } from, to;
  size_t bytes, rows;
};

// cudaMemcpy3DPeerParms
struct PeerCopy3d {
  Side from;
  int fromDevice;
  Side to;
  int toDevice;
  Extent extent;
};

Status copyRows(const Copy3d& given, const Handle* stream) {
  if (isEmpty(given.extent)) return kSuccess;
  DriverCopy3d full;
  TRY(forDriver(&given, full));
  const auto flat = [](const DriverCopy3d::Side& side) {
    return DriverCopy2d::Side{0, 0, side.type, side.host, side.device, nullptr, side.pitch};
  };
  const DriverCopy2d copy{flat(full.from), flat(full.to), full.extent.bytes, full.extent.rows};
  return EITHER(cuMemcpy2DUnaligned_v2, cuMemcpy2DAsync_v2, &copy);
}

Status copyBytes(void* to, const void* from, size_t bytes, Direction direction, const Handle* stream) {
  if (!bytes) return kSuccess;
  switch (direction) {
    case kHostToHost: return copyRows(copyOfRows(to, bytes, from, bytes, bytes, 1, direction), stream);
    case kHostToDevice: return EITHER(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, to, from, bytes);
    case kDeviceToHost: return EITHER(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, to, from, bytes);
    case kDeviceToDevice: return EITHER(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, to, from, bytes);
    case kInferred: return EITHER(cuMemcpy, cuMemcpyAsync, to, from, bytes);
  }
  return kInvalidMemcpyDirection;
}

// `describe` is copyToVariable or copyFromVariable.
template <class Describe, class To>
Status copyVariable(Describe describe, To to, const void* from, size_t bytes, size_t offset, Direction direction,
                    const Handle* stream) {
  if (!bytes) return kSuccess;
  Copy3d copy;
  TRY(describe(to, from, bytes, offset, direction, copy));
  return copyBytes(copy.to.memory.address, copy.from.memory.address, bytes, direction, stream);
}

Status copyLayers(const Copy3d* given, const Handle* stream) {
  if (given && isEmpty(given->extent)) return kSuccess;
  DriverCopy3d copy;
  TRY(forDriver(given, copy));
  return EITHER(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, &copy);
}

Status copyToPeer(void* to, int toDevice, const void* from, int fromDevice, size_t bytes, const Handle* stream) {
  if (!bytes) return kSuccess;
  Handle toContext, fromContext;
  TRY(primaryContext(toDevice, toContext));
  TRY(primaryContext(fromDevice, fromContext));
  return EITHER(cuMemcpyPeer, cuMemcpyPeerAsync, to, toContext, from, fromContext, bytes);
}

Status copyLayersToPeer(const PeerCopy3d* given, const Handle* stream) {
  if (!given) return kInvalidValue;
  const Copy3d plain{given->from, given->to, given->extent, kDeviceToDevice};
  DriverCopy3d copy;
  TRY(forDriver(&plain, copy));
  TRY(primaryContext(given->fromDevice, copy.from.context));
  TRY(primaryContext(given->toDevice, copy.to.context));
  return isEmpty(copy.extent) ? kSuccess : EITHER(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, &copy);
}

Status fillBytes(char* address, unsigned char value, size_t bytes, const Handle* stream) {
  return bytes ? EITHER(cuMemsetD8_v2, cuMemsetD8Async, address, value, bytes) : kSuccess;
}

Status fillRows(char* address, size_t pitch, unsigned char value, size_t bytes, size_t rows, const Handle* stream) {
  return bytes && rows ? EITHER(cuMemsetD2D8_v2, cuMemsetD2D8Async, address, pitch, value, bytes, rows) : kSuccess;
}

Status fillLayers(const Pitched& memory, unsigned char value, const Extent& extent, const Handle* stream) {
  if (isEmpty(extent)) return kSuccess;
  const auto [bytes, rows, layers] = extent;
  if (bytes > memory.pitch && (rows > 1 || layers > 1)) return kInvalidValue;
  if (rows > memory.rows) return kInvalidValue;
  if (size_t all; __builtin_mul_overflow(memory.rows, layers, &all) || __builtin_mul_overflow(all, memory.pitch, &all))
    return kInvalidValue;
  if (rows == memory.rows && bytes == memory.pitch)
    return fillBytes(memory.address, value, bytes * rows * layers, stream);
  if (rows == memory.rows || layers == 1)
    return fillRows(memory.address, memory.pitch, value, bytes, rows * layers, stream);
  for (size_t layer = 0; layer < layers; layer++)
    TRY(fillRows(memory.address + layer * memory.pitch * memory.rows, memory.pitch, value, bytes, rows, stream));
  return kSuccess;
}

}  // namespace

// Defines a blocking call and its Async form. `onStream` is null in the first, and points to the stream in the second.
#define BOTH_CALLS(name, body, ...)                      \
  BLOCKING_CALL(name, __VA_ARGS__) {                     \
    const Handle* onStream = nullptr;                    \
    return body;                                         \
  }                                                      \
  STREAM_CALL(name##Async, __VA_ARGS__, Handle stream) { \
    const Handle* onStream = &stream;                    \
    return body;                                         \
  }

BOTH_CALLS(cudaMemcpy, copyBytes(to, from, bytes, direction, onStream), void* to, const void* from, size_t bytes,
           Direction direction)
BOTH_CALLS(cudaMemcpy2D, copyRows(copyOfRows(to, toPitch, from, fromPitch, bytes, rows, direction), onStream), void* to,
           size_t toPitch, const void* from, size_t fromPitch, size_t bytes, size_t rows, Direction direction)
BOTH_CALLS(cudaMemcpy3D, copyLayers(copy, onStream), const Copy3d* copy)
BOTH_CALLS(cudaMemcpy3DPeer, copyLayersToPeer(copy, onStream), const PeerCopy3d* copy)
BOTH_CALLS(cudaMemcpyToSymbol, copyVariable(copyToVariable, symbol, from, bytes, offset, direction, onStream),
           const void* symbol, const void* from, size_t bytes, size_t offset, Direction direction)
BOTH_CALLS(cudaMemcpyFromSymbol, copyVariable(copyFromVariable, to, symbol, bytes, offset, direction, onStream),
           void* to, const void* symbol, size_t bytes, size_t offset, Direction direction)
BOTH_CALLS(cudaMemset, fillBytes(address, value, bytes, onStream), char* address, int value, size_t bytes)
BOTH_CALLS(cudaMemset2D, fillRows(address, pitch, value, bytes, rows, onStream), char* address, size_t pitch, int value,
           size_t bytes, size_t rows)
BOTH_CALLS(cudaMemset3D, fillLayers(memory, value, extent, onStream), Pitched memory, int value, Extent extent)

// These two have no per-thread variants.
RUNTIME_CALL(cudaMemcpyPeer, void* to, int toDevice, const void* from, int fromDevice, size_t bytes) {
  return copyToPeer(to, toDevice, from, fromDevice, bytes, nullptr);
}

RUNTIME_CALL(cudaMemcpyPeerAsync, void* to, int toDevice, const void* from, int fromDevice, size_t bytes,
             Handle stream) {
  return copyToPeer(to, toDevice, from, fromDevice, bytes, &stream);
}

#if CUDA_MAJOR == 12
FORWARD(STREAM_CALL, cudaMemcpyBatchAsync, cuMemcpyBatchAsync, 9)
FORWARD(STREAM_CALL, cudaMemcpy3DBatchAsync, cuMemcpy3DBatchAsync, 5)
#else
FORWARD(STREAM_CALL, cudaMemcpyBatchAsync, cuMemcpyBatchAsync_v2, 8)
FORWARD(STREAM_CALL, cudaMemcpy3DBatchAsync, cuMemcpy3DBatchAsync_v2, 4)
FORWARD(STREAM_CALL, cudaMemcpyWithAttributesAsync, cuMemcpyWithAttributesAsync, 5)
FORWARD(STREAM_CALL, cudaMemcpy3DWithAttributesAsync, cuMemcpy3DWithAttributesAsync, 3)
#endif

}  // namespace cudart
