#pragma once

#include <algorithm>
#include <cstdint>

namespace recorder::watch {

constexpr uint64_t kPageBytes = 4096;

// The bytes from `start` up to, but not including, `end`.
struct Range {
  uint64_t start = 0, end = 0;

  static Range of(uint64_t address, uint64_t bytes) {
    constexpr uint64_t kPastAll = uint64_t{1} << 62;
    address = std::min(address, kPastAll);
    return {address, address + std::min(bytes, kPastAll)};
  }
  static Range pageOf(uint64_t address) { return of(address, 1).wholePages(); }

  uint64_t bytes() const { return end - start; }
  bool isEmpty() const { return start >= end; }
  bool has(uint64_t address) const { return start <= address && address < end; }
  bool overlaps(Range other) const { return !within(other).isEmpty(); }
  Range within(Range other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
  Range joinedWith(Range other) const { return {std::min(start, other.start), std::max(end, other.end)}; }
  Range wholePages() const { return {start & ~(kPageBytes - 1), (end + kPageBytes - 1) & ~(kPageBytes - 1)}; }
  bool operator==(Range other) const { return start == other.start && end == other.end; }
};

}  // namespace recorder::watch
