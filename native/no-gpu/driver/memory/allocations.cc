#include "allocations.h"

#include "../entry/recording.h"
#include "../settings.h"
#include "address-space.h"
#include "mappings.h"
#include "pools.h"

namespace nogpu {
namespace {

auto& allocationsByEnd = lasting<std::map<Address, Allocation>>();
auto& freedStarts = lasting<std::set<Address>>();

// Whether it counts against its GPU's capacity. Managed memory does not, since it can overflow to the host.
bool takesRoom(const Allocation& allocation) {
  return allocation.isLive && allocation.kind < Allocation::kReserved && allocation.kind != Allocation::kPooled;
}

void takeRoomFor(const Allocation& allocation) {
  if (allocation.pool) allocation.pool->addUse(allocation.bytes);
  if (!takesRoom(allocation)) return;
  require(allocation.bytes <= allocation.device->capacity, kOutOfMemory);
  takeRoom(*allocation.device, roundedBytes(allocation.bytes));
}

void giveRoomBack(const Allocation& allocation) {
  if (allocation.pool) allocation.pool->usedBytes -= allocation.bytes;
  if (takesRoom(allocation)) allocation.device->usedBytes -= roundedBytes(allocation.bytes);
}

}  // namespace

Allocation* allocationAt(Address address) { return firstAllocationIn(address, 1); }

Allocation* firstAllocationIn(Address start, uint64_t bytes) {
  const auto found = allocationsByEnd.upper_bound(start);
  if (found == allocationsByEnd.end()) return nullptr;
  return found->second.start <= start || found->second.start - start < bytes ? &found->second : nullptr;
}

Allocation& allocate(Allocation wanted, uint64_t align) {
  static uint64_t lastId = 0;
  require(wanted.bytes > 0);
  takeRoomFor(wanted);
  try {
    if (wanted.kind != Allocation::kRegistered)
      wanted.start = takeAddresses(wanted.kind, wanted.bytes, wanted.start, align);
  } catch (Status) {
    giveRoomBack(wanted);
    throw;
  }
  wanted.id = ++lastId;
  const Address end = wanted.end();
  return allocationsByEnd.emplace(end, std::move(wanted)).first->second;
}

bool wasFreedAt(Address start) { return freedStarts.count(start); }

Allocation withdraw(Allocation& allocation) {
  freedStarts.insert(allocation.start);
  giveRoomBack(allocation);
  return std::move(allocationsByEnd.extract(allocation.end()).mapped());
}

void recycle(const Allocation& withdrawn) {
  if (withdrawn.kind != Allocation::kRegistered) giveAddressesBack(withdrawn.kind, withdrawn.start, withdrawn.bytes);
}

void release(Allocation& allocation) { recycle(withdraw(allocation)); }

void releaseAllOf(const Context& context) {
  for (auto each = allocationsByEnd.begin(); each != allocationsByEnd.end();)
    if (Allocation& allocation = each++->second; allocation.context == &context) release(allocation);
}

void setLive(Allocation& allocation, bool isLive) {
  if (isLive == allocation.isLive) return;
  Allocation changed = allocation;
  changed.isLive = isLive;
  takeRoomFor(changed);
  giveRoomBack(allocation);
  allocation.isLive = isLive;
}

void countAllocation() {
  static const uint64_t chosen = setting("MEMTWIN_FAIL_ALLOCATION", 0);
  static uint64_t count = 0;
  if (!chosen) return;
  listener->onNotice(++count == chosen ? "failed-on-purpose" : "allocating", "");
  require(count != chosen, kOutOfMemory);
}

bool canReach(const Context& context, const Allocation& allocation, Address address, bool isWrite) {
  const int ordinal = context.device->ordinal;
  if (allocation.kind == Allocation::kReserved) {
    const Mapping* mapping = mappingAt(address);
    return mapping && mapping->access[ordinal] >= (isWrite ? kFullAccess : kReadAccess);
  }
  if (allocation.pool) return allocation.pool->access[ordinal];
  // A graph's node may have granted access to other GPUs. That is not tracked, so every GPU is allowed.
  if (allocation.isHostVisible() || allocation.kind == Allocation::kGraph) return true;
  return allocation.device == context.device || context.peers.count(allocation.context);
}

Address usableEnd(const Allocation& allocation, Address address) {
  if (allocation.kind != Allocation::kReserved) return allocation.end();
  while (const Mapping* mapping = address < allocation.end() ? mappingAt(address) : nullptr) address = mapping->end;
  return address;
}

}  // namespace nogpu
