#include "address-space.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "bytes.h"
#include "free-ranges.h"

namespace nogpu {
namespace {

constexpr uint64_t kSmallStep = 512, kLargestSmall = 1 << 20;
constexpr uint64_t kDeviceArenaBytes = uint64_t{4} << 30, kHostArenaBytes = 256 << 20;
constexpr uint64_t kMostDeviceBytes = uint64_t{1} << 46, kMostHostBytes = uint64_t{1} << 39;

struct Heap {
  FreeRanges small, pages;
};
auto& heaps = lasting<std::map<Allocation::Kind, Heap>>();
auto& arenasByEnd = lasting<std::map<Address, Arena>>();

bool isOnHost(Allocation::Kind kind) { return kind >= Allocation::kManaged; }
void* pointerTo(Address address) { return reinterpret_cast<void*>(address); }

uint8_t* shareWithMirror(Address start, uint64_t bytes) {
  const int file = memfd_create("memtwin host memory", MFD_CLOEXEC);
  void* mirror = MAP_FAILED;
  if (ftruncate(file, bytes) == 0 &&
      mmap(pointerTo(start), bytes, PROT_NONE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED)
    mirror = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  require(mirror != MAP_FAILED, kOutOfMemory);
  // A core dump would allocate memory for every page of the mirror.
  madvise(mirror, bytes, MADV_DONTDUMP);
  return static_cast<uint8_t*>(mirror);
}

void addArena(Allocation::Kind kind, uint64_t leastBytes) {
  // Under a limit on address space, the usual size may fail, so the least size is tried next.
  for (const uint64_t bytes :
       {std::max(leastBytes, isOnHost(kind) ? kHostArenaBytes : kDeviceArenaBytes), leastBytes}) {
    // The spare pages align it, and keep it from adjoining another.
    void* all = mmap(nullptr, bytes + 2 * kPageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (all == MAP_FAILED) continue;
    const Address start = roundUp(reinterpret_cast<Address>(all), kPageBytes);
    arenasByEnd[start + bytes] = {start, start + bytes, kind, isOnHost(kind) ? shareWithMirror(start, bytes) : nullptr};
    return heaps[kind].pages.add(start, bytes);
  }
  throw kOutOfMemory;
}

Address takePages(Allocation::Kind kind, uint64_t bytes, Address wish, uint64_t align) {
  FreeRanges& pages = heaps[kind].pages;
  Address start = wish && wish % align == 0 ? pages.takeAt(wish, bytes) : 0;
  if (!start) start = pages.take(bytes, align);
  if (!start) addArena(kind, bytes + align), start = pages.take(bytes, align);
  if (isOnHost(kind)) require(mprotect(pointerTo(start), bytes, PROT_READ | PROT_WRITE) == 0, kOutOfMemory);
  return start;
}

// As on a GPU, the host crashes on a page once the last small allocation in it is freed.
void countUsers(Address start, uint64_t bytes, int change) {
  static auto& usersByPage = lasting<std::map<Address, int>>();
  for (Address page = start - start % kPageBytes; page < start + bytes; page += kPageBytes) {
    const int before = std::exchange(usersByPage[page], usersByPage[page] + change);
    if (before == 0 || before + change == 0)
      mprotect(pointerTo(page), kPageBytes, before ? PROT_NONE : PROT_READ | PROT_WRITE);
  }
}

}  // namespace

const Arena* arenaAt(Address address) {
  const auto found = arenasByEnd.upper_bound(address);
  return found != arenasByEnd.end() && found->second.start <= address ? &found->second : nullptr;
}

uint64_t roundedBytes(uint64_t bytes) { return roundUp(bytes, bytes <= kLargestSmall ? kSmallStep : kPageBytes); }

Address takeAddresses(Allocation::Kind kind, uint64_t bytes, Address wish, uint64_t align) {
  require(std::max(bytes, align) <= (isOnHost(kind) ? kMostHostBytes : kMostDeviceBytes), kOutOfMemory);
  if (bytes > kLargestSmall) return takePages(kind, roundedBytes(bytes), wish, std::max(align, kPageBytes));
  FreeRanges& small = heaps[kind].small;
  align = std::max(align, kSmallStep);
  Address start = small.take(roundedBytes(bytes), align);
  if (!start) {
    small.add(takePages(kind, kPageBytes, 0, kPageBytes), kPageBytes);
    start = small.take(roundedBytes(bytes), align);
  }
  if (isOnHost(kind)) countUsers(start, bytes, 1);
  return start;
}

void giveAddressesBack(Allocation::Kind kind, Address start, uint64_t bytes) {
  const uint64_t rounded = roundedBytes(bytes);
  // As on a GPU, a small allocation leaves its bytes to the next.
  if (bytes <= kLargestSmall) {
    if (isOnHost(kind)) countUsers(start, bytes, -1);
    return heaps[kind].small.add(start, rounded);
  }
  heaps[kind].pages.add(start, rounded);
  if (!isOnHost(kind)) return fillBytes(start, 0, rounded);
  const Arena& arena = *arenaAt(start);
  madvise(arena.mirror + (start - arena.start), rounded, MADV_REMOVE);
  mprotect(pointerTo(start), rounded, PROT_NONE);
}

}  // namespace nogpu
