#include "watches.h"

#include <tuple>

#include "../kernels/settings.h"
#include "budget.h"
#include "hot-pages.h"
#include "lock.h"
#include "pages.h"
#include "shared-pages.h"
#include "signals.h"

namespace recorder::watch::watches {
namespace {

constexpr size_t kMostInAllocation = 4096;
constexpr uint64_t kMostHitsInReach = 2048;

using Key = std::tuple<Queue, uint64_t, uint64_t>;
Lasting<OwnMap<Key, Watch>> byWork;
uint64_t serials;
// Limits how often `stayFirst` checks the handlers. That takes two system calls, which would slow a loop of small
// uploads.
Budget looksAtHandlers(1024, 10000);

// Logging the same access again says nothing new until there is new work, and a host that polls a flag would fill the
// log.
struct {
  Range range;
  bool isWrite;
  uint64_t serial;
} lastLogged;

Key keyOf(const Watch& watch) { return {watch.work.queue, watch.work.turn, watch.serial}; }
pages::Hold holdOf(const Watch& watch) { return watch.seesReads ? pages::kNoAccess : pages::kNoWrites; }

void close(const Watch& watch) {
  watch.rows.forEachCover([&](Range cover) { pages::hold(cover, holdOf(watch)); });
  spareStandardStreams(*watch.allocation, watch.rows.hull, watch.seesReads);
}

void open(const Watch& watch) {
  watch.rows.forEachCover([&](Range cover) { pages::release(cover, holdOf(watch)); });
}

void insert(Watch watch) {
  if (byWork->empty() && looksAtHandlers.trySpend(1)) signals::stayFirst();
  watch.serial = ++serials;
  watch.allocation->watches.push_back(&byWork->emplace(keyOf(watch), watch).first->second);
  if (!settings::kernelsRun && !watch.allocation->isRegistered) keepApartIfHot(watch.rows.hull);
  close(watch);
}

void remove(Watch& watch) {
  open(watch);
  auto& list = watch.allocation->watches;
  list.erase(std::find(list.begin(), list.end(), &watch));
  byWork->erase(keyOf(watch));
}

// What races with a queue's work also races with its later work on the same bytes, so one watch serves both.
void extendTo(Watch& watch, Work work) {
  auto node = byWork->extract(keyOf(watch));
  watch.work.turn = std::max(watch.work.turn, work.turn);
  watch.serial = ++serials;
  node.key() = keyOf(watch);
  byWork->insert(std::move(node));
}

void makeRoomIn(Allocation& allocation) {
  if (allocation.watches.size() < kMostInAllocation) return;
  const OwnVector<Watch*> old = allocation.watches;
  OwnMap<std::pair<Queue, bool>, Watch> folded;
  for (const Watch* watch : old) {
    const Watch first{&allocation, watch->work, {watch->rows.hull}, watch->seesReads, Basis::kFolded};
    Watch& fold = folded.try_emplace({watch->work.queue, watch->seesReads}, first).first->second;
    fold.work.turn = std::max(fold.work.turn, watch->work.turn);
    fold.rows.hull = fold.rows.hull.joinedWith(watch->rows.hull);
  }
  if (folded.size() > kMostInAllocation / 2)
    report(Trouble::kTooMuchWork);
  else
    for (const auto& [key, fold] : folded) insert(fold);
  for (Watch* watch : old) remove(*watch);
}

Watch* find(Allocation& allocation, Queue queue, Basis basis, const Rows& rows, bool seesReads) {
  for (Watch* watch : allocation.watches)
    if (watch->rows == rows && watch->basis == basis && watch->work.queue == queue && watch->seesReads == seesReads)
      return watch;
  return nullptr;
}

void stopSeeingReads(Watch& watch) {
  const Watch before = watch;
  watch.seesReads = false;
  close(watch);
  open(before);
}

}  // namespace

void addExact(Work work, Rows rows, bool isWrite) {
  allocations::forEachIn(rows.hull, [&](Allocation& allocation) {
    if (allocation.madeAfter >= work.turn) return;
    makeRoomIn(allocation);
    const Rows part = rows.within(allocation.range);
    Watch* const same = find(allocation, work.queue, Basis::kExact, part, isWrite);
    if (same && same->work.turn >= work.turn) return;
    insert({&allocation, work, part, isWrite, Basis::kExact});
    if (same) remove(*same);
  });
}

void addWhole(Work work, Allocation& allocation, Basis basis) {
  makeRoomIn(allocation);
  Watch* const same = find(allocation, work.queue, basis, {allocation.range}, true);
  if (!same) return insert({&allocation, work, {allocation.range}, true, basis, work.turn, 1});
  same->unsettled++;
  extendTo(*same, work);
}

void settle(Work work, Allocation& allocation, Basis basis) {
  Watch* const watch = find(allocation, work.queue, basis, {allocation.range}, true);
  if (watch && watch->firstTurn <= work.turn && work.turn <= watch->work.turn && !--watch->unsettled) remove(*watch);
}

void retire(const order::Clock& clock) {
  for (const Work work : clock) {
    order::finish(work);
    const auto end = byWork->lower_bound({work.queue, work.turn + 1, 0});
    for (auto at = byWork->lower_bound({work.queue, 0, 0}); at != end;) remove(at++->second);
  }
}

void removeAllOf(Allocation& allocation) {
  while (!allocation.watches.empty()) remove(*allocation.watches.back());
}

bool areAny() { return !byWork->empty(); }

bool hit(Allocation& allocation, Range range, bool isWrite) {
  bool isHit = false;
  for (size_t index = allocation.watches.size(); index--;) {
    Watch& watch = *allocation.watches[index];
    if (!watch.conflictsWith(range, isWrite)) continue;
    isHit = true;
    if (watch.basis == Basis::kExact) {
      isWrite ? remove(watch) : stopSeeingReads(watch);
    } else if (watch.basis == Basis::kCallbackReach && ++watch.hits > kMostHitsInReach) {
      report(Trouble::kCallbacks);
      remove(watch);
    }
  }
  if (!isHit || (lastLogged.range == range && lastLogged.isWrite == isWrite && lastLogged.serial == serials))
    return false;
  lastLogged = {range, isWrite, serials};
  return true;
}

}  // namespace recorder::watch::watches
