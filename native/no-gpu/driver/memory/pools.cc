#include "pools.h"

#include <algorithm>

#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "allocations.h"
#include "free-ranges.h"
#include "mappings.h"

namespace nogpu {
namespace {

constexpr uint64_t kGrowthBytes = 32 << 20;
constexpr int kPinnedType = 1;
enum Attribute : int { kLastPolicy = 3, kThreshold, kReserved, kPeakReserved, kUsed, kPeakUsed };

// CUmemPoolProps.
struct PoolProperties {
  int type, handleTypes;
  Location location;
  void* unused;
  size_t mostBytes;
};

auto& pools = lasting<Handles<Pool>>();
Handle defaultPools[kMostDevices], chosenPools[kMostDevices];

const std::shared_ptr<Pool>& poolAt(Handle handle) { return pools.at(handle, kInvalidValue); }

Handle newPool(Device& device, uint64_t mostBytes) {
  const auto pool = pools.add();
  pool->device = &device, pool->mostBytes = mostBytes;
  pool->access[device.ordinal] = kFullAccess;
  return pool->handle;
}

Handle defaultPoolOf(int ordinal) {
  Device& device = deviceAt(ordinal);
  return defaultPools[ordinal] ? defaultPools[ordinal] : defaultPools[ordinal] = newPool(device, 0);
}

Handle currentPoolOf(int ordinal) {
  const Handle byDefault = defaultPoolOf(ordinal);
  return pools.find(chosenPools[ordinal]) ? chosenPools[ordinal] : byDefault;
}

void choosePool(int ordinal, Handle handle) {
  refuseIfUnsafe();
  require(poolAt(handle)->device == &deviceAt(ordinal));
  chosenPools[ordinal] = handle;
}

int ordinalOf(const Location* location, int type) {
  require(given(location).type != 0 && type != 0);
  if (location->type != Location::kDevice || type != kPinnedType)
    refuseAsUnsupported("a pool of host or managed memory");
  return deviceAt(location->id, kInvalidValue).ordinal;
}

void allocateFrom(Address* address, size_t bytes, Handle handle, Handle streamHandle) {
  const auto stream = streamAt(streamHandle);
  const auto pool = poolAt(handle);
  given(address) = 0;
  if (bytes == 0) return;
  if (isCapturing(*stream)) return void(*address = captureAllocation(*stream, *pool->device, bytes));
  refuseIfUnsafe();
  countAllocation();
  *address = allocate({Allocation::kPooled, 0, bytes, pool->device, nullptr, pool}).start;
}

uint64_t& counterOf(Pool& pool, int attribute) {
  require(attribute >= kThreshold && attribute <= kPeakUsed);
  uint64_t* const counters[] = {&pool.releaseThreshold, &pool.reservedBytes, &pool.peakReservedBytes, &pool.usedBytes,
                                &pool.peakUsedBytes};
  return *counters[attribute - kThreshold];
}

}  // namespace

void Pool::addUse(uint64_t bytes) {
  const uint64_t needed = usedBytes + bytes;
  require(bytes <= device->capacity && (!mostBytes || needed <= roundUp(mostBytes, kGrowthBytes)), kOutOfMemory);
  if (needed > reservedBytes) {
    takeRoom(*device, needed - reservedBytes, this);
    // It grows by whole steps, as far as the GPU has room.
    const uint64_t spare = std::min(roundUp(needed, kGrowthBytes) - needed, device->capacity - device->usedBytes);
    device->usedBytes += spare;
    reservedBytes = needed + spare;
  }
  usedBytes = needed;
  peakUsedBytes = std::max(peakUsedBytes, usedBytes);
  peakReservedBytes = std::max(peakReservedBytes, reservedBytes);
}

void Pool::trimTo(uint64_t keptBytes) {
  if (keptBytes >= reservedBytes) return;
  const uint64_t left = std::min(reservedBytes, roundUp(std::max(keptBytes, usedBytes), kGrowthBytes));
  device->usedBytes -= std::exchange(reservedBytes, left) - left;
}

void trimPoolsToThresholds() {
  for (const auto& [handle, pool] : pools.all()) pool->trimTo(pool->releaseThreshold);
}

void takeRoom(Device& device, uint64_t bytes, const Pool* asking) {
  const auto fits = [&] { return bytes <= device.capacity - device.usedBytes; };
  for (auto each = pools.all().begin(); !fits() && each != pools.all().end(); each++) {
    Pool& pool = *each->second;
    if (pool.device == &device && &pool != asking)
      device.usedBytes -= std::exchange(pool.reservedBytes, pool.usedBytes) - pool.usedBytes;
  }
  require(fits(), kOutOfMemory);
  device.usedBytes += bytes;
}

DRIVER_CALL_IS(cuMemAllocFromPoolAsync, allocateFrom);

DRIVER_CALL(cuMemAllocAsync, Address* address, size_t bytes, Handle stream) {
  allocateFrom(address, bytes, currentPoolOf(streamAt(stream)->context->device->ordinal), stream);
}

DRIVER_CALL(cuMemFreeAsync, Address address, Handle handle) {
  const auto stream = streamAt(handle);
  if (!address) return;
  if (isCapturing(*stream)) return captureFree(*stream, address);
  refuseIfUnsafe();
  Allocation* allocation = allocationAt(address);
  require(allocation && allocation->start == address);
  require(allocation->kind != Allocation::kManaged, kNotSupported);
  if (allocation->kind == Allocation::kGraph) return freeGraphMemory(address, endOf(*stream));
  require(allocation->kind == Allocation::kPooled || allocation->kind == Allocation::kDevice);
  if (!isAnyWorkPending()) return release(*allocation);
  enqueue(*stream, {[withdrawn = withdraw(*allocation)] { recycle(withdrawn); }});
}

DRIVER_CALL(cuDeviceGetDefaultMemPool, Handle* handle, int ordinal) { given(handle) = defaultPoolOf(ordinal); }
DRIVER_CALL(cuDeviceGetMemPool, Handle* handle, int ordinal) { given(handle) = currentPoolOf(ordinal); }
DRIVER_CALL_IS(cuDeviceSetMemPool, choosePool);

DRIVER_CALL(cuMemGetDefaultMemPool, Handle* handle, const Location* location, int type) {
  given(handle) = defaultPoolOf(ordinalOf(location, type));
}

DRIVER_CALL(cuMemGetMemPool, Handle* handle, const Location* location, int type) {
  given(handle) = currentPoolOf(ordinalOf(location, type));
}

DRIVER_CALL(cuMemSetMemPool, const Location* location, int type, Handle handle) {
  choosePool(ordinalOf(location, type), handle);
}

DRIVER_CALL(cuMemPoolCreate, Handle* handle, const PoolProperties* properties) {
  refuseIfUnsafe();
  require(handle && properties);
  *handle = newPool(deviceAt(ordinalOf(&properties->location, properties->type)), properties->mostBytes);
}

// The pool lives on until its allocations are freed.
DRIVER_CALL(cuMemPoolDestroy, Handle handle) {
  refuseIfUnsafe();
  require(handle != defaultPools[poolAt(handle)->device->ordinal]);
  poolAt(handle)->trimTo(0);
  pools.remove(handle);
}

DRIVER_CALL(cuMemPoolTrimTo, Handle handle, size_t keptBytes) {
  refuseIfUnsafe();
  poolAt(handle)->trimTo(keptBytes);
}

DRIVER_CALL(cuMemPoolGetAttribute, Handle handle, int attribute, void* value) {
  refuseIfUnsafe();
  Pool& pool = *poolAt(handle);
  require(value && attribute > 0);
  if (attribute > kPeakUsed) refuseAsUnsupported("an attribute of how the pool was made");
  if (attribute > kLastPolicy) return void(*static_cast<uint64_t*>(value) = counterOf(pool, attribute));
  *static_cast<int*>(value) = pool.reusePolicies[attribute - 1];
}

DRIVER_CALL(cuMemPoolSetAttribute, Handle handle, int attribute, const void* value) {
  refuseIfUnsafe();
  Pool& pool = *poolAt(handle);
  require(value && attribute > 0);
  if (attribute <= kLastPolicy) return void(pool.reusePolicies[attribute - 1] = *static_cast<const int*>(value));
  const uint64_t number = *static_cast<const uint64_t*>(value);
  // A peak can only be reset.
  require(attribute == kThreshold || (number == 0 && (attribute == kPeakReserved || attribute == kPeakUsed)));
  counterOf(pool, attribute) = attribute == kThreshold ? number : counterOf(pool, attribute - 1);
}

DRIVER_CALL(cuMemPoolSetAccess, Handle handle, const Grant* grants, size_t count) {
  refuseIfUnsafe();
  Pool& pool = *poolAt(handle);
  require(grants || count == 0);
  for (const Grant* grant = grants; grant != grants + count; grant++) {
    require(grant->location.type == Location::kDevice && (grant->flags == kNoAccess || grant->flags == kFullAccess));
    require(&deviceAt(grant->location.id) != pool.device || grant->flags == kFullAccess, kInvalidDevice);
    pool.access[grant->location.id] = grant->flags;
  }
}

DRIVER_CALL(cuMemPoolGetAccess, int* flags, Handle handle, const Location* location) {
  refuseIfUnsafe();
  require(given(location).type == Location::kDevice);
  given(flags) = poolAt(handle)->access[deviceAt(location->id).ordinal];
}

}  // namespace nogpu
