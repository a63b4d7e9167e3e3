#include "footprint.h"

#include "budget.h"
#include "watches.h"

namespace recorder::watch {
namespace {

constexpr unsigned kExactFaultsInPage = 16;
// After kBulkBytes of guesses, a run is assumed to work in bulk. Each new guess then covers 1 / kShareOfGuessed of the
// bytes guessed so far.
constexpr uint64_t kBulkBytes = 32 * kPageBytes, kShareOfGuessed = 8;

uint64_t runs;
Budget exactFaults(16384, 2048);

}  // namespace

Footprint::Footprint() : run_(++runs) {}
Footprint::~Footprint() { opened_.releaseAll(); }

void Footprint::merge(uint64_t kind, Range range) {
  auto at = ranges_.upper_bound({kind, range.end});
  while (at != ranges_.begin() && std::prev(at)->first.first == kind && std::prev(at)->second >= range.start) {
    --at;
    range = range.joinedWith({at->first.second, at->second});
    at = ranges_.erase(at);
  }
  ranges_[{kind, range.start}] = range.end;
}

bool Footprint::add(Range range, bool isWrite) {
  allocations::forEachIn(range, [&](Allocation& allocation) {
    merge(isWrite ? kWrite : kRead, range.within(allocation.range));
    // The watch stays: this function may be ordered after the work while the host's other threads are not.
    for (Watch* watch : allocation.watches)
      if (watch->conflictsWith(range, isWrite)) watch->lastRun = run_;
  });
  return allocations::firstIn(range);
}

bool Footprint::hasUntouchedWork(const Allocation& allocation, Range range, bool isWrite) const {
  return std::any_of(allocation.watches.begin(), allocation.watches.end(), [&](const Watch* watch) {
    return watch->basis == Basis::kExact && watch->lastRun != run_ && watch->conflictsWith(range, isWrite);
  });
}

void Footprint::countFault(uint64_t address, bool isWrite) {
  const Range page = Range::pageOf(address);
  const bool isBulk = guessedBytes_ >= kBulkBytes;
  if (!isBulk && ++faults_[{page.start, isWrite}] <= kExactFaultsInPage && exactFaults.trySpend(1)) return;
  const Allocation* const touched = allocations::at(address);
  if (!touched) return;

  const Range stretch = Range::of(page.start, guessedBytes_ / kShareOfGuessed).within(touched->range).wholePages();
  for (const Range range : {isBulk ? stretch : page, page}) {
    // Never guess over bytes that pending work touches, since a race there must be seen exactly.
    bool isInDoubt = false;
    allocations::forEachIn(range, [&](Allocation& other) { isInDoubt |= hasUntouchedWork(other, range, isWrite); });
    if (isInDoubt) continue;
    allocations::forEachIn(range, [&](Allocation& other) {
      merge(isWrite ? kMayWrite : kMayRead, range.within(other.range));
    });
    guessedBytes_ += range.bytes();
    return opened_.add(range, pages::letting(isWrite));
  }
}

OwnVector<uint64_t> Footprint::triples() const {
  OwnVector<uint64_t> numbers;
  for (const auto& [key, end] : ranges_) numbers.insert(numbers.end(), {key.first, key.second, end - key.second});
  return numbers;
}

}  // namespace recorder::watch
