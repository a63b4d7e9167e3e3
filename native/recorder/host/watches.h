// The bytes of pending work, whose pages are kept closed. Call these under the lock.
#pragma once

#include "allocations.h"
#include "order.h"
#include "rows.h"

namespace recorder::watch {

// Why bytes are watched. An exact watch can end once an access to it is logged: either that access raced with the work,
// or the host is ordered after the work from then on. The others cover bytes that the work may not touch, so they must
// stay.
enum class Basis {
  kExact,
  // Many watches of one queue, made into one.
  kFolded,
  kKernel,
  // What a host function's argument points to, and all the rest that it might reach.
  kCallbackArgument,
  kCallbackReach,
};

struct Watch {
  Allocation* allocation;
  Work work;
  Rows rows;
  // Writes are always watched.
  bool seesReads;
  Basis basis;

  // A watch of a whole allocation stands for a queue's kernels, or host functions, from this turn to that of `work`.
  uint64_t firstTurn = 0;
  // How many of those kernels are not yet resolved, or of those host functions have not yet run.
  uint64_t unsettled = 0;
  uint64_t hits = 0;
  // The number of the last run of a host function that touched it.
  uint64_t lastRun = 0;
  uint64_t serial = 0;

  bool conflictsWith(Range range, bool isWrite) const { return (isWrite || seesReads) && rows.overlaps(range); }
};

namespace watches {

void addExact(Work work, Rows rows, bool isWrite);
// Each call is undone by `settle`, or when the host has waited.
void addWhole(Work work, Allocation& allocation, Basis basis);
void settle(Work work, Allocation& allocation, Basis basis);

void retire(const order::Clock& clock);
void removeAllOf(Allocation& allocation);
bool areAny();

// Takes note of an access by the host. Says whether to log it.
bool hit(Allocation& allocation, Range range, bool isWrite);

}  // namespace watches
}  // namespace recorder::watch
