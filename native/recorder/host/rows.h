#pragma once

#include "range.h"

namespace recorder::watch {

// Rows of bytes with gaps between them, or just one row.
struct Rows {
  // From the first byte to the last. It may have been clipped by `within`, so rows are counted from `origin`.
  Range hull;
  uint64_t origin = 0, rowBytes = 0, pitch = 0;

  static Rows of(uint64_t address, uint64_t rowBytes, uint64_t rows, uint64_t pitch) {
    if (!rows || !rowBytes) return {};
    const Range hull = Range::of(address, (rows - 1) * pitch + rowBytes);
    return rows > 1 && pitch > rowBytes ? Rows{hull, address, rowBytes, pitch} : Rows{hull};
  }

  Rows within(Range range) const { return {hull.within(range), origin, rowBytes, pitch}; }

  bool overlaps(Range range) const {
    range = range.within(hull);
    if (range.isEmpty() || !pitch) return !range.isEmpty();
    const uint64_t column = (range.start - origin) % pitch;
    return column < rowBytes || column + range.bytes() > pitch;
  }

  // Ranges that cover the rows. Gaps are left out if they can hold a page, and are not too many.
  template <class Visit>
  void forEachCover(Visit visit) const {
    constexpr uint64_t kMostCovers = 1024;
    if (pitch - rowBytes < kPageBytes || hull.bytes() / pitch > kMostCovers) return visit(hull);
    for (uint64_t row = hull.start - (hull.start - origin) % pitch; row < hull.end; row += pitch)
      visit(Range::of(row, rowBytes).within(hull));
  }

  bool operator==(const Rows& other) const {
    return hull == other.hull && origin == other.origin && rowBytes == other.rowBytes && pitch == other.pitch;
  }
};

}  // namespace recorder::watch
