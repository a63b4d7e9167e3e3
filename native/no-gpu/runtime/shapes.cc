#include "shapes.h"

#include "modules.h"

namespace cudart {
namespace {

Status sideForDriver(const Side& given, const Extent& extent, MemoryType type, DriverCopy3d::Side& side) {
  const Pitched& memory = given.memory;
  // No array can be made here.
  if (given.array) return kInvalidValue;
  if ((extent.rows > 1 || extent.layers > 1) && extent.bytes > memory.pitch) return kInvalidPitchValue;
  if (extent.layers > 1 && extent.rows > memory.rows) return kInvalidPitchValue;
  side = {given.start, 0, type, nullptr, nullptr, nullptr, nullptr, memory.pitch, memory.rows};
  (type == kHostMemory ? side.host : side.device) = memory.address;
  return kSuccess;
}

Side sideFromDriver(const DriverCopy3d::Side& side) {
  return {nullptr, side.start, {side.type == kHostMemory ? side.host : side.device, side.pitch, 0, side.rows}};
}

}  // namespace

Copy3d copyOfRows(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t bytes, size_t rows,
                  Direction direction) {
  const auto side = [](const void* address, size_t pitch) {
    return Side{nullptr, {}, {static_cast<char*>(const_cast<void*>(address)), pitch, 0, 0}};
  };
  return {side(from, fromPitch), side(to, toPitch), {bytes, rows, 1}, direction};
}

Status copyToVariable(const void* symbol, const void* from, size_t bytes, size_t offset, Direction direction,
                      Copy3d& copy) {
  copy = copyOfBytes(nullptr, from, bytes, direction);
  TRY(partOfVariable(symbol, offset, bytes, copy.to.memory.address));
  return direction == kHostToHost || direction == kDeviceToHost ? kInvalidMemcpyDirection : kSuccess;
}

Status copyFromVariable(void* to, const void* symbol, size_t bytes, size_t offset, Direction direction, Copy3d& copy) {
  copy = copyOfBytes(to, nullptr, bytes, direction);
  TRY(partOfVariable(symbol, offset, bytes, copy.from.memory.address));
  return direction == kHostToHost || direction == kHostToDevice ? kInvalidMemcpyDirection : kSuccess;
}

Status forDriver(const Copy3d* given, DriverCopy3d& copy) {
  if (!given) return kInvalidValue;
  const Direction direction = given->direction;
  if (direction > kInferred) return kInvalidMemcpyDirection;
  const auto typeOf = [&](Direction onDevice) {
    if (direction == kInferred) return kAnyMemory;
    return direction == onDevice || direction == kDeviceToDevice ? kDeviceMemory : kHostMemory;
  };
  copy.extent = given->extent;
  TRY(sideForDriver(given->from, copy.extent, typeOf(kDeviceToHost), copy.from));
  return sideForDriver(given->to, copy.extent, typeOf(kHostToDevice), copy.to);
}

Copy3d fromDriver(const DriverCopy3d& copy) {
  const bool isToHost = copy.to.type == kHostMemory;
  const Direction direction = copy.from.type == kAnyMemory || copy.to.type == kAnyMemory ? kInferred
                              : copy.from.type == kHostMemory ? (isToHost ? kHostToHost : kHostToDevice)
                                                              : (isToHost ? kDeviceToHost : kDeviceToDevice);
  return {sideFromDriver(copy.from), sideFromDriver(copy.to), copy.extent, direction};
}

}  // namespace cudart
