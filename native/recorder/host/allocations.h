// The host-visible memory. Call these under the lock.
#pragma once

#include "mappings.h"
#include "own-heap.h"
#include "watch.h"

namespace recorder::watch {

struct Watch;

struct Allocation {
  static constexpr uint64_t kNever = ~uint64_t{0};

  Range range;
  // The last turn before it was made.
  uint64_t madeAfter = 0;
  // Any kernel after this turn is assumed to reach it, even with no pointer to it among its parameters.
  uint64_t exposedAfter = kNever;
  bool isRegistered = false;
  bool isLoggedAsUnwatched = false;
  OwnVector<Range> adopted, sharedPages;
  OwnVector<Watch*> watches;
};

namespace allocations {

// By their starts.
OwnMap<uint64_t, Allocation>& all();
const OwnVector<Allocation*>& exposed();

Allocation& add(Range range, Memory kind);
// Lets a part of it be protected.
void adopt(Allocation& allocation, Mapping part, Memory kind);
// It must have no watches left.
void remove(Allocation& allocation);
void expose(Allocation& allocation);

// The lowest that overlaps the range, or null.
Allocation* firstIn(Range range);
inline Allocation* at(uint64_t address) { return firstIn(Range::of(address, 1)); }

template <class Visit>
void forEachIn(Range range, Visit visit) {
  for (; Allocation* const allocation = firstIn(range); range.start = allocation->range.end) visit(*allocation);
}

}  // namespace allocations
}  // namespace recorder::watch
