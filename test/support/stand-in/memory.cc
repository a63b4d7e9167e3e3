#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "state.h"

using namespace cu;
using namespace standin;

namespace {

// Smaller blocks come from the C library, where AddressSanitizer watches their edges; larger ones stay sparse.
constexpr size_t kMappedBytes = 1 << 20;

bool takesCapacity(Kind kind) { return kind == Kind::device || kind == Kind::async || kind == Kind::managed; }

Address allocate(Kind kind, size_t bytes) {
  const Context context = currentContext();
  if (state().fault) throw static_cast<Error>(state().fault);
  if (bytes == 0) throw INVALID_VALUE;
  if (takesCapacity(kind) && state().usedBytes + bytes > state().settings.capacity) throw OUT_OF_MEMORY;
  void* start = nullptr;
  if (bytes >= kMappedBytes) {
    start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) throw OUT_OF_MEMORY;
  } else if (posix_memalign(&start, 256, bytes) != 0) {
    throw OUT_OF_MEMORY;
  }
  // New memory is not zero, so a test cannot pass by counting on that.
  std::memset(start, 0xcd, std::min(bytes, kMappedBytes));
  if (takesCapacity(kind)) state().usedBytes += bytes;
  state().allocations[reinterpret_cast<Address>(start)] = {bytes, kind, context};
  return reinterpret_cast<Address>(start);
}

const Allocation& toBeFreed(Address address, std::initializer_list<Kind> kinds) {
  const auto found = state().allocations.find(address);
  if (found == state().allocations.end()) die("memory was freed twice, or from the middle");
  if (!std::count(kinds.begin(), kinds.end(), found->second.kind)) die("memory was freed by the wrong call");
  return found->second;
}

// As the driver does, it waits for the memory's context, except during a capture, where the driver would refuse.
void waitAndFree(Address address, std::initializer_list<Kind> kinds) {
  const Context context = toBeFreed(address, kinds).context;
  for (Stream stream : state().streams) {
    if (!stream->capture || stream->context != context) continue;
    stream->capture->invalidated = true;
    throw STREAM_CAPTURE_UNSUPPORTED;
  }
  if (!state().fault) drain(context);
  freeAllocation(address);
}

const Allocation& holding(Address address, size_t bytes) {
  const auto* found = allocationAt(address);
  if (!found || bytes > found->second.bytes - (address - found->first)) throw INVALID_VALUE;
  return found->second;
}

// The driver reads a small page-locked source at once if the stream has no work of its own, even when the order with
// the legacy stream should hold the copy back. Only that wrong case is imitated.
bool isTakenEarly(StreamObject& stream, Address to, Address from, size_t bytes) {
  const auto *source = allocationAt(from), *target = allocationAt(to);
  if (!source || !target || takesCapacity(source->second.kind) || !takesCapacity(target->second.kind)) return false;
  if (bytes > 24 * 1024 || stream.capture || (stream.last && !stream.last->done)) return false;
  holding(from, bytes);
  const Nodes before = implicitlyBefore(stream);
  return std::any_of(before.begin(), before.end(), [](const auto& node) { return node && !node->done; });
}

// Pageable memory is touched as late as any other, since CUDA promises no more.
void queueCopy(Address to, Address from, size_t bytes, Stream handle) {
  StreamObject& stream = streamOf(handle);
  if (bytes == 0) return;
  const auto endOf = [bytes](Address address) {
    const bool pageable = !allocationAt(address);
    if (!pageable) holding(address, bytes);
    return [=] { return pageable ? reinterpret_cast<uint8_t*>(address) : accessible(address, bytes); };
  };
  if (isTakenEarly(stream, to, from, bytes)) {
    const std::vector<uint8_t> taken(accessible(from, bytes), accessible(from, bytes) + bytes);
    return void(enqueue(stream, [target = endOf(to), taken] { std::memcpy(target(), taken.data(), taken.size()); }));
  }
  enqueue(stream, [target = endOf(to), source = endOf(from), bytes] { std::memmove(target(), source(), bytes); });
}

template <class Value>
void queueFill(Address to, Value value, size_t count, Stream handle) {
  StreamObject& stream = streamOf(handle);
  const size_t bytes = count * sizeof(Value);
  if (bytes == 0) return;
  if (to % sizeof(Value) != 0) throw INVALID_VALUE;
  holding(to, bytes);
  auto& settings = state().settings;
  const size_t flipped = settings.corruptCountdown > 0 && --settings.corruptCountdown == 0 ? settings.corruptOffset : bytes;
  enqueue(stream, [=] {
    uint8_t* const start = accessible(to, bytes);
    if (sizeof(Value) == 1) std::memset(start, value, bytes);
    else std::fill_n(reinterpret_cast<Value*>(start), count, value);
    if (flipped < bytes) start[flipped] ^= 0xff;
  });
}

void requireManaged(Address address, size_t bytes) {
  const auto& attributes = state().settings.attributes;
  constexpr int kPageableAccess = 88;
  if (attributes.count(kPageableAccess) && attributes.at(kPageableAccess) > 0 && bytes > 0) return;
  if (bytes == 0 || holding(address, bytes).kind != Kind::managed) throw INVALID_VALUE;
}

}  // namespace

const std::pair<const Address, Allocation>* standin::allocationAt(Address address) {
  auto found = state().allocations.upper_bound(address);
  if (found == state().allocations.begin()) return nullptr;
  --found;
  return address - found->first < found->second.bytes ? &*found : nullptr;
}

uint8_t* standin::accessible(Address address, size_t bytes) {
  const auto* found = allocationAt(address);
  if (bytes > 0 && (!found || bytes > found->second.bytes - (address - found->first))) throw ILLEGAL_ADDRESS;
  return reinterpret_cast<uint8_t*>(address);
}

void standin::freeAllocation(Address address) {
  const Allocation allocation = state().allocations.at(address);
  state().allocations.erase(address);
  if (takesCapacity(allocation.kind)) state().usedBytes -= allocation.bytes;
  if (allocation.kind == Kind::registered) return;
  if (allocation.bytes >= kMappedBytes) munmap(reinterpret_cast<void*>(address), allocation.bytes);
  else std::free(reinterpret_cast<void*>(address));
}

DRIVER_CALL(cuMemGetInfo, _v2, (size_t* available, size_t* total), {
  currentContext();
  *total = state().settings.capacity;
  *available = *total - std::min(*total, state().usedBytes);
})
DRIVER_CALL(cuMemAlloc, _v2, (Address* address, size_t bytes), { *address = allocate(Kind::device, bytes); })
DRIVER_CALL(cuMemAllocManaged, , (Address* address, size_t bytes, unsigned), { *address = allocate(Kind::managed, bytes); })
DRIVER_CALL(cuMemHostAlloc, , (void** start, size_t bytes, unsigned), {
  *start = reinterpret_cast<void*>(allocate(Kind::pinned, bytes));
})
DRIVER_CALL(cuMemAllocAsync, , (Address* address, size_t bytes, Stream handle), {
  StreamObject& stream = streamOf(handle);
  enqueue(stream, nullptr);
  *address = allocate(Kind::async, bytes);
  if (stream.capture) stream.capture->allocations.push_back(*address);
})
DRIVER_CALL(cuMemHostRegister, _v2, (void* start, size_t bytes, unsigned), {
  const auto address = reinterpret_cast<Address>(start);
  const auto next = state().allocations.lower_bound(address);
  if (bytes == 0) throw INVALID_VALUE;
  if (allocationAt(address) || (next != state().allocations.end() && next->first < address + bytes)) {
    throw HOST_MEMORY_ALREADY_REGISTERED;
  }
  const Context context = currentContext();
  state().allocations[address] = {bytes, Kind::registered, context};
})
DRIVER_CALL(cuMemHostGetDevicePointer, _v2, (Address* address, void* start, unsigned), {
  holding(reinterpret_cast<Address>(start), 1);
  *address = reinterpret_cast<Address>(start);
})

DRIVER_CALL(cuMemFree, _v2, (Address address), { waitAndFree(address, {Kind::device, Kind::async, Kind::managed}); })
DRIVER_CALL(cuMemFreeHost, , (void* start), { waitAndFree(reinterpret_cast<Address>(start), {Kind::pinned}); })
DRIVER_CALL(cuMemHostUnregister, , (void* start), {
  toBeFreed(reinterpret_cast<Address>(start), {Kind::registered});
  freeAllocation(reinterpret_cast<Address>(start));
})
DRIVER_CALL(cuMemFreeAsync, , (Address address, Stream handle), {
  StreamObject& stream = streamOf(handle);
  toBeFreed(address, {Kind::async});
  if (!stream.capture) return void(enqueue(stream, [address] { freeAllocation(address); }));
  const auto& own = stream.capture->allocations;
  if (!std::count(own.begin(), own.end(), address)) throw INVALID_VALUE;
  enqueue(stream, nullptr);
})

DRIVER_CALL(cuPointerGetAttribute, , (void* value, int attribute, Address address), {
  const Allocation& allocation = holding(address, 1);
  const bool onHost = allocation.kind == Kind::pinned || allocation.kind == Kind::registered;
  if (attribute == kPointerMemoryType) *static_cast<unsigned*>(value) = onHost ? kMemoryTypeHost : kMemoryTypeHost + 1;
  else if (attribute == kPointerIsManaged) *static_cast<unsigned*>(value) = allocation.kind == Kind::managed;
  else if (attribute == kPointerRangeStart) *static_cast<Address*>(value) = allocationAt(address)->first;
  else if (attribute == kPointerRangeSize) *static_cast<size_t*>(value) = allocation.bytes;
  else throw INVALID_VALUE;
})
DRIVER_CALL(cuMemAdvise, , (Address address, size_t bytes, int, Device), { requireManaged(address, bytes); })
DRIVER_CALL(cuMemPrefetchAsync, , (Address address, size_t bytes, Device, Stream handle), {
  StreamObject& stream = streamOf(handle);
  requireManaged(address, bytes);
  if (stream.capture) {
    stream.capture->invalidated = true;
    throw STREAM_CAPTURE_UNSUPPORTED;
  }
  enqueue(stream, nullptr);
})

DRIVER_CALL(cuMemcpyAsync, , (Address to, Address from, size_t bytes, Stream stream), { queueCopy(to, from, bytes, stream); })
DRIVER_CALL(cuMemsetD8Async, , (Address to, unsigned char value, size_t count, Stream stream), {
  queueFill(to, value, count, stream);
})
DRIVER_CALL(cuMemsetD16Async, , (Address to, unsigned short value, size_t count, Stream stream), {
  queueFill(to, value, count, stream);
})
DRIVER_CALL(cuMemsetD32Async, , (Address to, unsigned value, size_t count, Stream stream), {
  queueFill(to, value, count, stream);
})
