#include "allocations.h"

#include "order.h"
#include "pages.h"

namespace recorder::watch::allocations {
namespace {

Lasting<OwnMap<uint64_t, Allocation>> byStart;
Lasting<OwnVector<Allocation*>> exposedOnes;

}  // namespace

OwnMap<uint64_t, Allocation>& all() { return *byStart; }
const OwnVector<Allocation*>& exposed() { return *exposedOnes; }

Allocation& add(Range range, Memory kind) {
  Allocation& allocation = (*byStart)[range.start];
  allocation.range = range;
  allocation.madeAfter = order::lastTurn();
  allocation.isRegistered = kind == Memory::kRegistered;
  if (kind == Memory::kManaged) expose(allocation);
  return allocation;
}

void adopt(Allocation& allocation, Mapping part, Memory kind) {
  pages::adopt(part.range, part.protection);
  allocation.adopted.push_back(part.range);
  if (kind != Memory::kRegistered) return;
  for (const uint64_t edge : {part.range.start, part.range.end}) {
    if (edge % kPageBytes == 0) continue;
    allocation.sharedPages.push_back(Range::pageOf(edge));
    pages::hold(Range::pageOf(edge), pages::kShared);
  }
}

void remove(Allocation& allocation) {
  for (const Range page : allocation.sharedPages) pages::release(page, pages::kShared);
  for (const Range part : allocation.adopted) pages::disown(part);
  exposedOnes->erase(std::remove(exposedOnes->begin(), exposedOnes->end(), &allocation), exposedOnes->end());
  byStart->erase(uint64_t{allocation.range.start});
}

void expose(Allocation& allocation) {
  if (allocation.exposedAfter != Allocation::kNever) return;
  allocation.exposedAfter = order::lastTurn();
  exposedOnes->push_back(&allocation);
}

Allocation* firstIn(Range range) {
  auto at = byStart->upper_bound(range.start);
  if (at != byStart->begin() && std::prev(at)->second.range.end > range.start) --at;
  return at != byStart->end() && at->second.range.overlaps(range) ? &at->second : nullptr;
}

}  // namespace recorder::watch::allocations
