// The memory that a kernel may reach through pointers that it loads.
#pragma once

#include <vector>

#include "../memory/allocations.h"

namespace nogpu {

// Every allocation lies between these bounds, so a number outside them is not an address.
inline bool couldBeAddress(uint64_t value) { return value >= uint64_t{1} << 32 && value < uint64_t{1} << 47; }

// A graph's memory counts even while it is not live, since its launch may be what allocates it.
inline bool isThere(const Context& context, const Allocation& allocation, Address address, bool isWrite) {
  return (allocation.kind == Allocation::kGraph && !allocation.isLive) ||
         canReach(context, allocation, address, isWrite);
}

// One launch's search of memory for words that lie in allocations.
class PointerSearch {
 public:
  struct Target {
    Allocation* allocation;
    Address lowest, end;
    bool isWritten;
  };

  explicit PointerSearch(const Context& context) : context_(context) {}

  // Looks in a table that the kernel was given. Gives false if it may hold pointers that were not seen.
  bool lookIn(const Allocation& table, Address start, Address end, bool isWritten);
  // Looks at the first bytes of what the tables lead to. Gives false if there may be more pointers there.
  bool lookDeeper();

  const std::vector<Target>& targets() const { return targets_; }
  // The words found that point to the start of a freed allocation.
  const std::set<Address>& freed() const { return freed_; }

 private:
  struct Outcome {
    bool hasFound = false, isComplete = true;
  };
  Outcome scan(Address start, Address end, uint64_t mostBytes, bool isWritten);
  bool note(Address address, bool isWritten);

  const Context& context_;
  uint64_t bytesLeft_ = 64 << 10;
  std::vector<Target> targets_;
  std::set<Address> freed_;
  // Each target's index in `targets_`, by its end address.
  std::map<Address, size_t> indices_;
};

}  // namespace nogpu
