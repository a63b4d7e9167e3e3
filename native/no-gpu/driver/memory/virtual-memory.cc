// Reserved addresses, pages, and the mappings between them.
#include <vector>

#include "../entry/entry.h"
#include "address-space.h"
#include "bytes.h"
#include "mappings.h"
#include "pools.h"

namespace nogpu {
namespace {

constexpr int kPinnedType = 1;

auto& mappingsByEnd = lasting<std::map<Address, Mapping>>();
// Those that the program has not released.
auto& pagesByHandle = lasting<std::map<Handle, std::shared_ptr<Pages>>>();

const std::shared_ptr<Pages>& pagesAt(Handle handle) {
  require(pagesByHandle.count(handle));
  return pagesByHandle[handle];
}

bool isWholePages(uint64_t bytes) { return bytes > 0 && bytes % kPageBytes == 0; }

void checkProperties(const PagesProperties* properties) {
  require(given(properties).type == kPinnedType && properties->location.type != 0);
  if (properties->location.type != Location::kDevice) refuseAsUnsupported("pages on the host");
}

// A range may go on from one reservation into the next.
bool isReserved(Address start, uint64_t bytes) {
  for (Address at = start; at - start < bytes;) {
    const Allocation* reservation = allocationAt(at);
    if (!reservation || reservation->kind != Allocation::kReserved) return false;
    at = reservation->end();
  }
  return true;
}

// The mappings in a range. Refuses the call if one of them lies partly outside it.
std::vector<Mapping*> mappingsIn(Address start, uint64_t bytes) {
  require(start % kPageBytes == 0 && isWholePages(bytes) && isReserved(start, bytes));
  std::vector<Mapping*> found;
  for (auto each = mappingsByEnd.upper_bound(start); each != mappingsByEnd.end(); each++) {
    if (each->second.start >= start + bytes) break;
    require(each->second.start >= start && each->second.end <= start + bytes);
    found.push_back(&each->second);
  }
  return found;
}

}  // namespace

Pages::~Pages() {
  device->usedBytes -= bytes;
  dropBytesOf(*this);
}

const Mapping* mappingAt(Address address) {
  const auto found = mappingsByEnd.upper_bound(address);
  return found != mappingsByEnd.end() && found->second.start <= address ? &found->second : nullptr;
}

DRIVER_CALL(cuMemGetAllocationGranularity, size_t* bytes, const PagesProperties* properties, int option) {
  checkProperties(properties);
  require(option == 0 || option == 1);
  given(bytes) = kPageBytes;
}

DRIVER_CALL(cuMemAddressReserve, Address* address, size_t bytes, size_t align, Address wish, uint64_t flags) {
  require(address && isWholePages(bytes) && (align & (align - 1)) == 0 && flags == 0);
  *address = allocate({Allocation::kReserved, wish, bytes, &deviceAt(0)}, align).start;
}

DRIVER_CALL(cuMemAddressFree, Address address, size_t bytes) {
  require(mappingsIn(address, bytes).empty());
  Allocation& reservation = *allocationAt(address);
  require(reservation.start == address && reservation.bytes == bytes);
  release(reservation);
}

DRIVER_CALL(cuMemCreate, Handle* handle, size_t bytes, const PagesProperties* properties, uint64_t flags) {
  static uint64_t nextPosition = uint64_t{1} << 48;
  checkProperties(properties);
  require(handle && isWholePages(bytes) && flags == 0);
  Device& device = deviceAt(properties->location.id);
  countAllocation();
  takeRoom(device, bytes);
  *handle = newHandle();
  pagesByHandle[*handle].reset(new Pages{*handle, &device, bytes, *properties, nextPosition});
  nextPosition += bytes;
}

DRIVER_CALL(cuMemRelease, Handle handle) {
  if (--pagesAt(handle)->retains == 0) pagesByHandle.erase(handle);
}

DRIVER_CALL(cuMemRetainAllocationHandle, Handle* handle, Address address) {
  const auto& pages = given(mappingAt(address)).pages;
  given(handle) = pages->handle;
  pages->retains++;
  pagesByHandle[pages->handle] = pages;
}

DRIVER_CALL(cuMemGetAllocationPropertiesFromHandle, PagesProperties* properties, Handle handle) {
  given(properties) = pagesAt(handle)->properties;
}

DRIVER_CALL(cuMemMap, Address start, size_t bytes, size_t offset, Handle handle, uint64_t flags) {
  const auto& pages = pagesAt(handle);
  require(flags == 0 && mappingsIn(start, bytes).empty());
  require(offset == 0 && bytes == pages->bytes, kNotSupported);
  mappingsByEnd[start + bytes] = {start, start + bytes, pages, {}};
}

DRIVER_CALL(cuMemUnmap, Address start, size_t bytes) {
  for (const Mapping* mapping : mappingsIn(start, bytes)) mappingsByEnd.erase(Address{mapping->end});
}

DRIVER_CALL(cuMemSetAccess, Address start, size_t bytes, const Grant* grants, size_t count) {
  const std::vector<Mapping*> mappings = mappingsIn(start, bytes);
  require(grants && count > 0 && mappingAt(start) && mappingAt(start + bytes - 1));
  for (const Grant* grant = grants; grant != grants + count; grant++) {
    require(grant->flags == kNoAccess || grant->flags == kReadAccess || grant->flags == kFullAccess);
    require(grant->location.type == Location::kDevice);
    const int ordinal = deviceAt(grant->location.id, kInvalidValue).ordinal;
    // The driver stops at a gap, and says nothing.
    Address at = start;
    for (Mapping* mapping : mappings)
      if (mapping->start == at) mapping->access[ordinal] = grant->flags, at = mapping->end;
  }
}

DRIVER_CALL(cuMemGetAccess, uint64_t* flags, const Location* location, Address address) {
  require(given(location).type == Location::kDevice);
  given(flags) = given(mappingAt(address)).access[deviceAt(location->id).ordinal];
}

}  // namespace nogpu
