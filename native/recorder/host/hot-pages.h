// Pages that are closed and opened again and again, as those of a staging buffer are.
#pragma once

#include <sys/mman.h>

#include <cerrno>

#include "range.h"

namespace recorder::watch {

// Over half of mprotect's time goes to splitting a mapping and merging it again. Linux does not merge pages that were
// given different madvise advice. So now and then a range that is being closed gets advice that has no other effect on
// the stand-in's memory. Call it under the lock.
inline void keepApartIfHot(Range range) {
  // The interval is a prime, so that each buffer of a short rotation gets its turn. The total is limited, since each
  // piece of advice may add two mappings.
  constexpr uint64_t kClosingsBetween = 61, kMostAdvised = 1024;
  static uint64_t closings = 0;
  const uint64_t advised = ++closings / kClosingsBetween;
  if (closings % kClosingsBetween != 0 || advised > kMostAdvised) return;
  const Range pages = range.wholePages();
  const int programsErrno = errno;
  madvise(reinterpret_cast<void*>(pages.start), pages.bytes(), advised % 2 ? MADV_RANDOM : MADV_SEQUENTIAL);
  errno = programsErrno;
}

}  // namespace recorder::watch
