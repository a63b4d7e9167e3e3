// Where addresses come from. Each kind of memory has arenas of its own, which the process keeps for good, so nothing
// else can ever lie at an address that was a GPU's. The host can touch only those of live pinned and managed memory.
#pragma once

#include "allocations.h"

namespace nogpu {

constexpr uint64_t kPageBytes = 2 << 20;

struct Arena {
  Address start, end;
  Allocation::Kind kind;
  // For pinned and managed memory, a second mapping of the same bytes, which the recorder never protects.
  uint8_t* mirror;
};

// Or null.
const Arena* arenaAt(Address address);

// Small ones share pages, and the others get whole ones.
uint64_t roundedBytes(uint64_t bytes);

// It throws kOutOfMemory. `wish` and `align` may be 0.
Address takeAddresses(Allocation::Kind kind, uint64_t bytes, Address wish, uint64_t align);
// As on a GPU, the next owner of a small one finds its bytes still there.
void giveAddressesBack(Allocation::Kind kind, Address start, uint64_t bytes);

}  // namespace nogpu
