// Addresses that nothing holds. It gives the smallest range that fits, so a freed address comes back for its size.
#pragma once

#include <map>
#include <set>

#include "../handles.h"

namespace nogpu {

constexpr uint64_t roundUp(uint64_t number, uint64_t step) { return (number + step - 1) / step * step; }

class FreeRanges {
 public:
  void add(Address start, uint64_t bytes);
  // Each gives 0 if there is no such range.
  Address take(uint64_t bytes, uint64_t align);
  Address takeAt(Address start, uint64_t bytes);

 private:
  void insert(Address start, Address end);
  void erase(std::map<Address, Address>::iterator range);

  std::map<Address, Address> endByStart_;
  std::set<std::pair<uint64_t, Address>> bySize_;
};

}  // namespace nogpu
