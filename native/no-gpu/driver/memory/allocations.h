// Who holds each address. All kinds of memory share one table, as they share one address space.
#pragma once

#include <optional>

#include "../devices/contexts.h"

namespace nogpu {

struct Hints;
struct Pool;

struct Allocation {
  enum Kind { kDevice, kPooled, kGraph, kVariable, kReserved, kManaged, kPinned, kRegistered };

  Kind kind;
  Address start;
  uint64_t bytes;
  Device* device;
  // The context whose end frees it, if any.
  Context* context = nullptr;
  std::shared_ptr<Pool> pool = {};
  // The flags of the call that made it.
  unsigned flags = 0;
  uint64_t id = 0;
  // A graph's memory has its address from its node on, but takes room only between a launch and its free.
  bool isLive = true;
  // A kernel that did not run would have written it, so its bytes are not those of a real run.
  bool isKernelsOutput = false;
  // A copy or a fill has written to it, or will.
  bool isTarget = false;
  std::optional<bool> syncsCopies = {};
  std::shared_ptr<Hints> hints = {};

  Address end() const { return start + bytes; }
  bool isHostVisible() const { return kind >= kManaged; }
};

// The allocation that holds this byte, or null.
Allocation* allocationAt(Address address);
// The lowest that holds any of these bytes, or null.
Allocation* firstAllocationIn(Address start, uint64_t bytes);
// Whether a freed allocation began here.
bool wasFreedAt(Address start);

// Adds an allocation, and finds addresses for it unless it is registered. Device memory and variables count against
// their GPU's capacity. `wanted.start` is 0, or the preferred address of a reservation.
Allocation& allocate(Allocation wanted, uint64_t align = 0);
// Removes it, and gives back its addresses and its room.
void release(Allocation& allocation);
// `release` in two steps, for a stream-ordered free. No other allocation gets the addresses before `recycle`.
Allocation withdraw(Allocation& allocation);
void recycle(const Allocation& withdrawn);
void releaseAllOf(const Context& context);

// For graph memory. Taking room throws kOutOfMemory if there is none.
void setLive(Allocation& allocation, bool isLive);

// Call at the start of each call that allocates. Throws kOutOfMemory for the one that MEMTWIN_FAIL_ALLOCATION chose.
void countAllocation();

// Whether a kernel of this context could touch that byte, which lies in `allocation`.
bool canReach(const Context& context, const Allocation& allocation, Address address, bool isWrite);
// The end of the accessible memory that holds this byte. For reserved addresses, that is the end of the mapped run.
Address usableEnd(const Allocation& allocation, Address address);

}  // namespace nogpu
