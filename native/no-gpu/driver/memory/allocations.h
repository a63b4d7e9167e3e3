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
  // The one that it ends with, if any.
  Context* context = nullptr;
  std::shared_ptr<Pool> pool = {};
  // Those of the call that made it.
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

// The one that holds this byte, or null.
Allocation* allocationAt(Address address);
// The lowest that holds any of these bytes, or null.
Allocation* firstAllocationIn(Address start, uint64_t bytes);
// Whether one that has ended began here.
bool wasFreedAt(Address start);

// Finds addresses for it, unless it is registered, and adds it. Device memory and variables take their GPU's room.
// `wanted.start` is 0, or for reserved addresses a wish.
Allocation& allocate(Allocation wanted, uint64_t align = 0);
// Removes it, and gives back its addresses and its room.
void release(Allocation& allocation);
// The same in two steps, for a free that must wait its turn: until the second, no other can get its addresses.
Allocation withdraw(Allocation& allocation);
void recycle(const Allocation& withdrawn);
void releaseAllOf(const Context& context);

// For graph memory. Taking room throws kOutOfMemory if there is none.
void setLive(Allocation& allocation, bool isLive);

// Each of the program's calls that allocate begins with this. It throws kOutOfMemory for the one that was chosen.
void countAllocation();

// Whether a kernel of this context could touch that byte, which lies in `allocation`.
bool canReach(const Context& context, const Allocation& allocation, Address address, bool isWrite);
// Where the memory ends that has this byte and can be touched: for reserved addresses, the end of the mapped run.
Address usableEnd(const Allocation& allocation, Address address);

}  // namespace nogpu
