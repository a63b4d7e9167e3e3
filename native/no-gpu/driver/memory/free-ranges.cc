#include "free-ranges.h"

namespace nogpu {

void FreeRanges::insert(Address start, Address end) {
  if (start == end) return;
  endByStart_.emplace(start, end);
  bySize_.emplace(end - start, start);
}

void FreeRanges::erase(std::map<Address, Address>::iterator range) {
  bySize_.erase({range->second - range->first, range->first});
  endByStart_.erase(range);
}

void FreeRanges::add(Address start, uint64_t bytes) {
  Address end = start + bytes;
  if (const auto next = endByStart_.find(end); next != endByStart_.end()) {
    end = next->second;
    erase(next);
  }
  if (auto before = endByStart_.lower_bound(start); before != endByStart_.begin() && (--before)->second == start) {
    start = before->first;
    erase(before);
  }
  insert(start, end);
}

Address FreeRanges::take(uint64_t bytes, uint64_t align) {
  // The smallest range may not fit once it is aligned, but one with `align` bytes to spare always does.
  for (const uint64_t least : {bytes, bytes + align}) {
    const auto range = bySize_.lower_bound({least, 0});
    if (range == bySize_.end()) break;
    if (const Address start = takeAt(roundUp(range->second, align), bytes)) return start;
  }
  return 0;
}

Address FreeRanges::takeAt(Address start, uint64_t bytes) {
  auto range = endByStart_.upper_bound(start);
  if (range == endByStart_.begin() || (--range)->second < start + bytes) return 0;
  const auto [first, end] = *range;
  erase(range);
  insert(first, start);
  insert(start + bytes, end);
  return start;
}

}  // namespace nogpu
