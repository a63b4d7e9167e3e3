// Pages that are closed and opened again and again, as those of a staging buffer are.
#pragma once

#include <sys/mman.h>

#include <cerrno>

#include "range.h"

namespace recorder::watch {

// More than half of the time of mprotect goes to splitting a mapping and joining it again. Linux joins no pages that
// were given different advice, so now and then a range that is being closed gets some which changes nothing else for
// the stand-in's memory. Call it under the lock.
inline void keepApartIfHot(Range range) {
  // A prime, so that each of a few buffers that take turns comes up. Each piece of advice may cost two mappings.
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
