// Advice and prefetches. Managed memory never moves here, so they are only checked, and kept for those who ask.
#include <unistd.h>

#include <algorithm>

#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "allocations.h"
#include "free-ranges.h"

namespace nogpu {
namespace {

enum Advice : int { kSetReadMostly = 1, kUnsetReadMostly, kSetPreferred, kUnsetPreferred, kSetUser, kUnsetUser };
enum Attribute : int {
  kReadMostly = 1,
  kPreferred,
  kUsers,
  kLastPrefetch,
  kPreferredType,
  kPreferredId,
  kLastPrefetchType,
  kLastPrefetchId,
};
constexpr int kCpu = -1, kNowhere = -2, kAttachSingle = 4;

// A value for each page, kept as the addresses at which it changes.
class Steps {
 public:
  void set(uint64_t start, uint64_t end, int value) {
    const int after = std::prev(values_.upper_bound(end))->second;
    values_.erase(values_.lower_bound(start), values_.upper_bound(end));
    values_[start] = value, values_[end] = after;
  }

  // The value that the whole range has, or kNowhere if it has several.
  int of(uint64_t start, uint64_t end) const {
    const auto first = std::prev(values_.upper_bound(start));
    const auto isSame = [&](const auto& step) { return step.second == first->second; };
    return std::all_of(first, values_.lower_bound(end), isSame) ? first->second : kNowhere;
  }

 private:
  std::map<uint64_t, int> values_{{0, kNowhere}};
};

// Whole pages of one managed allocation.
struct Range {
  Hints& hints;
  uint64_t start, end;
};

}  // namespace

struct Hints {
  Steps readMostly, preferred, lastPrefetch;
  std::map<int, Steps> users;
};

namespace {

Range rangeOf(Address address, uint64_t bytes) {
  Allocation& allocation = given(allocationAt(address));
  require(allocation.kind == Allocation::kManaged && bytes > 0 && bytes <= allocation.end() - address);
  if (!allocation.hints) allocation.hints = std::make_shared<Hints>();
  return {*allocation.hints, address - address % getpagesize(), roundUp(address + bytes, getpagesize())};
}

Location locationOf(int ordinal) { return {ordinal == kCpu ? Location::kHost : Location::kDevice, ordinal}; }

int ordinalOf(Location location, Status ifAbsent) {
  require(location.type >= Location::kDevice && location.type <= Location::kCurrentHostNode);
  return location.type == Location::kDevice ? deviceAt(location.id, ifAbsent).ordinal : kCpu;
}

void advise(Address address, size_t bytes, int advice, Location location) {
  refuseIfUnsafe();
  const auto [hints, start, end] = rangeOf(address, bytes);
  require(advice >= kSetReadMostly && advice <= kUnsetUser);
  const bool isSet = advice % 2;
  if (advice <= kUnsetReadMostly) return hints.readMostly.set(start, end, isSet);
  if (advice >= kSetUser) return hints.users[ordinalOf(location, kInvalidValue)].set(start, end, isSet);
  hints.preferred.set(start, end, isSet ? ordinalOf(location, kInvalidValue) : kNowhere);
}

void prefetch(Address address, size_t bytes, Location location, unsigned flags, Handle handle) {
  const auto stream = streamAt(handle);
  refuseIfCapturing(*stream);
  const auto [hints, start, end] = rangeOf(address, bytes);
  require(flags == 0);
  hints.lastPrefetch.set(start, end, ordinalOf(location, kInvalidDevice));
  enqueue(*stream, {});
}

void getAttribute(int* values, size_t valueBytes, int attribute, Address address, size_t bytes) {
  const auto [hints, start, end] = rangeOf(address, bytes);
  require(values && attribute >= kReadMostly && attribute <= kLastPrefetchId);
  require(attribute == kUsers ? valueBytes > 0 && valueBytes % sizeof(int) == 0 : valueBytes == sizeof(int));
  if (attribute == kReadMostly) return void(*values = hints.readMostly.of(start, end) == 1);
  if (attribute == kUsers) {
    int* const last = std::fill_n(values, valueBytes / sizeof(int), kNowhere);
    for (const auto& [ordinal, steps] : hints.users)
      if (values != last && steps.of(start, end) == 1) *values++ = ordinal;
    return;
  }
  const bool isOfPrefetch = attribute == kLastPrefetch || attribute >= kLastPrefetchType;
  const int ordinal = (isOfPrefetch ? hints.lastPrefetch : hints.preferred).of(start, end);
  const bool isType = attribute == kPreferredType || attribute == kLastPrefetchType;
  *values = !isType ? ordinal : ordinal == kNowhere ? 0 : locationOf(ordinal).type;
}

}  // namespace

DRIVER_CALL_IS(cuMemAdvise_v2, advise);
DRIVER_CALL_IS(cuMemPrefetchAsync_v2, prefetch);
DRIVER_CALL_IS(cuMemRangeGetAttribute, getAttribute);

DRIVER_CALL(cuMemAdvise, Address address, size_t bytes, int advice, int ordinal) {
  advise(address, bytes, advice, locationOf(ordinal));
}

DRIVER_CALL(cuMemPrefetchAsync, Address address, size_t bytes, int ordinal, Handle stream) {
  prefetch(address, bytes, locationOf(ordinal), 0, stream);
}

DRIVER_CALL(cuMemRangeGetAttributes, int** values, const size_t* sizes, const int* attributes, size_t count,
            Address address, size_t bytes) {
  require(values && sizes && attributes && count > 0);
  for (size_t index = 0; index < count; index++)
    getAttribute(values[index], sizes[index], attributes[index], address, bytes);
}

DRIVER_CALL(cuStreamAttachMemAsync, Handle handle, Address address, size_t bytes, unsigned flags) {
  const auto stream = streamAt(handle);
  refuseIfCapturing(*stream);
  const Allocation& allocation = given(allocationAt(address));
  require(allocation.kind == Allocation::kManaged && allocation.start == address);
  require(bytes == 0 || bytes == allocation.bytes);
  require(flags == 1 || flags == 2 || (flags == kAttachSingle && !stream->isLegacy()));
}

}  // namespace nogpu
