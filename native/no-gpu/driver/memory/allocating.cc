// The calls that allocate, register and free at once, outside any stream.
#include <sys/mman.h>
#include <unistd.h>

#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "address-space.h"
#include "free-ranges.h"

namespace nogpu {
namespace {

constexpr unsigned kAllPinnedFlags = 7, kAllRegisterFlags = 15, kAttachGlobal = 1, kAttachHost = 2;
constexpr uint64_t kPitchStep = 512;

Address allocateInContext(Allocation::Kind kind, uint64_t bytes, unsigned flags = 0) {
  Context& context = currentContext();
  refuseIfUnsafe();
  require(bytes > 0);
  countAllocation();
  return allocate({kind, 0, bytes, context.device, &context, nullptr, flags}).start;
}

void allocatePinned(Address* address, size_t bytes, unsigned flags) {
  currentContext();
  require(address && flags <= kAllPinnedFlags);
  *address = bytes ? allocateInContext(Allocation::kPinned, bytes, flags) : 0;
}

Allocation& startingAt(Address address) {
  Allocation* allocation = allocationAt(address);
  require(allocation && allocation->start == address);
  return *allocation;
}

// The driver waits for running work first. Meanwhile another thread may free the same allocation.
void releaseWhenIdle(const Allocation& allocation) {
  const Address start = allocation.start;
  const uint64_t id = allocation.id;
  if (allocation.context) waitFor(endOf(*allocation.context));
  require(startingAt(start).id == id);
  release(startingAt(start));
}

bool isMappedByHost(Address start, uint64_t bytes) {
  const Address page = start - start % getpagesize();
  return msync(reinterpret_cast<void*>(page), start + bytes - page, MS_ASYNC) == 0;
}

}  // namespace

DRIVER_CALL(cuMemAlloc_v2, Address* address, size_t bytes) {
  require(address);
  *address = allocateInContext(Allocation::kDevice, bytes);
}

DRIVER_CALL(cuMemAllocPitch_v2, Address* address, size_t* pitch, size_t width, size_t rows, unsigned elementBytes) {
  require(address && pitch && (elementBytes == 4 || elementBytes == 8 || elementBytes == 16));
  uint64_t bytes;
  require(width < ~kPitchStep && !__builtin_mul_overflow(roundUp(width, kPitchStep), rows, &bytes), kOutOfMemory);
  *address = allocateInContext(Allocation::kDevice, bytes);
  *pitch = roundUp(width, kPitchStep);
}

DRIVER_CALL(cuMemAllocManaged, Address* address, size_t bytes, unsigned flags) {
  require(address && (flags == kAttachGlobal || flags == kAttachHost));
  *address = allocateInContext(Allocation::kManaged, bytes);
}

DRIVER_CALL_IS(cuMemHostAlloc, allocatePinned);
DRIVER_CALL(cuMemAllocHost_v2, Address* address, size_t bytes) { allocatePinned(address, bytes, 0); }

DRIVER_CALL(cuMemHostRegister_v2, Address start, size_t bytes, unsigned flags) {
  Context& context = currentContext();
  refuseIfUnsafe();
  require(start && bytes > 0 && bytes <= ~start && flags <= kAllRegisterFlags);
  if (const Allocation* other = firstAllocationIn(start, bytes))
    throw other->kind == Allocation::kRegistered ? kAlreadyRegistered : kInvalidValue;
  require(!arenaAt(start) && isMappedByHost(start, bytes));
  countAllocation();
  allocate({Allocation::kRegistered, start, bytes, context.device, &context, nullptr, flags});
}

DRIVER_CALL(cuMemFree_v2, Address address) {
  refuseInHostFunction();
  refuseIfUnsafe();
  // The call needs no current context, but fails if the current one is destroyed.
  if (currentContextHandle()) currentContext();
  if (!address) return;
  const Allocation& allocation = startingAt(address);
  if (allocation.kind == Allocation::kGraph) return freeGraphMemory(address, nullptr);
  require(allocation.kind <= Allocation::kPooled || allocation.kind == Allocation::kManaged);
  releaseWhenIdle(allocation);
}

DRIVER_CALL(cuMemFreeHost, Address address) {
  refuseInHostFunction();
  refuseIfUnsafe();
  if (!address) return;
  require(startingAt(address).kind == Allocation::kPinned);
  releaseWhenIdle(startingAt(address));
}

DRIVER_CALL(cuMemHostUnregister, Address address) {
  refuseIfUnsafe();
  require(address);
  require(allocationAt(address), kNotRegistered);
  require(startingAt(address).kind == Allocation::kRegistered);
  releaseWhenIdle(startingAt(address));
}

DRIVER_CALL(cuMemGetInfo_v2, size_t* freeBytes, size_t* totalBytes) {
  const Device& device = *currentContext().device;
  storeIfAsked(freeBytes, device.capacity - device.usedBytes);
  storeIfAsked(totalBytes, device.capacity);
}

}  // namespace nogpu
