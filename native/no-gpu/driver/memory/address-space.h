// Where addresses come from. Each kind of memory has its own arenas, which are never unmapped, so nothing else can ever
// lie at an address that was a GPU's. The host can access only live pinned and managed memory.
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

// Small allocations share pages, and larger ones get whole pages.
uint64_t roundedBytes(uint64_t bytes);

// Throws kOutOfMemory if it fails. `wish` is a preferred address. It and `align` may be 0.
Address takeAddresses(Allocation::Kind kind, uint64_t bytes, Address wish, uint64_t align);
// As on a GPU, the next owner of a small allocation finds the old bytes still there.
void giveAddressesBack(Allocation::Kind kind, Address start, uint64_t bytes);

}  // namespace nogpu
