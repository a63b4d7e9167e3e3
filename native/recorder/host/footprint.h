// What one run of a host function touches. Use it under the lock.
#pragma once

#include "allocations.h"
#include "pages.h"

namespace recorder::watch {

class Footprint {
 public:
  // The place of the first access, or 0.
  uint32_t place = 0;

  Footprint();
  ~Footprint();

  // Says whether any of it was host-visible.
  bool add(Range range, bool isWrite);
  // Counts a fault. After enough of them, the surrounding bytes are opened and added as a guess, to save time.
  void countFault(uint64_t address, bool isWrite);

  // Kind, address and bytes, for each range.
  OwnVector<uint64_t> triples() const;

 private:
  void merge(uint64_t kind, Range range);
  bool hasUntouchedWork(const Allocation& allocation, Range range, bool isWrite) const;

  uint64_t run_;
  // From kind and start to end.
  OwnMap<std::pair<uint64_t, uint64_t>, uint64_t> ranges_;
  // Counts of faults, by page and by whether they were writes.
  OwnMap<std::pair<uint64_t, bool>, unsigned> faults_;
  uint64_t guessedBytes_ = 0;
  pages::HoldList opened_{};
};

}  // namespace recorder::watch
