// Kernels, whose bytes are known only after they run. Until then, each allocation that they may reach is watched whole.
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "../kernels/settings.h"
#include "../log/log.h"
#include "driver-scope.h"
#include "lock.h"
#include "watches.h"

namespace recorder::watch {
namespace {

constexpr size_t kMostGuesses = 1 << 16, kWordsAtOnce = 512;
constexpr uint64_t kMostBytesSearched = 64 << 10;

// The turn of each unresolved kernel, with the start of each allocation that is watched for it. If one is forgotten,
// its watch stays until the host has waited.
Lasting<OwnMap<std::pair<uint64_t, uint64_t>, bool>> guesses;

void guess(Work work, Allocation& allocation) {
  if (!guesses->try_emplace({work.turn, allocation.range.start}).second) return;
  if (guesses->size() > kMostGuesses) guesses->erase(guesses->begin());
  watches::addWhole(work, allocation, Basis::kKernel);
}

// Visits, under the lock, each allocation that a word points into. The words are read without it.
template <class Visit>
void forEachTarget(const void* words, size_t count, Visit visit) {
  uint64_t copy[kWordsAtOnce];
  for (size_t done = 0; done < count; done += kWordsAtOnce) {
    const size_t now = std::min(count - done, kWordsAtOnce);
    memcpy(copy, static_cast<const char*>(words) + done * sizeof *copy, now * sizeof *copy);
    const Locked locked;
    if (!locked || allocations::all().empty()) return;
    const Range bounds{allocations::all().begin()->first, allocations::all().rbegin()->second.range.end};
    for (size_t index = 0; index < now; index++)
      if (Allocation* const allocation = bounds.has(copy[index]) ? allocations::at(copy[index]) : nullptr)
        visit(*allocation);
  }
}

// Finds an allocation in the range that the work reached unwatched, and exposes it, so that it is watched for later
// kernels. Gives an address in it to log, or 0 if there is none left.
uint64_t nextUnwatched(Work work, Range range) {
  const Locked locked;
  if (!locked) return 0;
  for (; Allocation* const allocation = allocations::firstIn(range); range.start = allocation->range.end) {
    const bool wasWatched =
        allocation->exposedAfter < work.turn || guesses->count({work.turn, allocation->range.start});
    if (wasWatched || allocation->madeAfter >= work.turn || allocation->isLoggedAsUnwatched) continue;
    allocations::expose(*allocation);
    allocation->isLoggedAsUnwatched = true;
    return range.within(allocation->range).start;
  }
  return 0;
}

// Says whether any of the range is host-visible.
bool narrowTo(Work work, Range range, bool isWrite) {
  const Locked locked;
  if (!locked || !allocations::firstIn(range)) return false;
  if (order::isPending(work)) watches::addExact(work, {range}, isWrite);
  return true;
}

}  // namespace

void mayTouch(Work work, const std::vector<uint64_t>& pointers) {
  const DriverScope scope;
  forEachTarget(pointers.data(), pointers.size(), [&](Allocation& allocation) { guess(work, allocation); });
  if (const Locked locked; locked)
    for (Allocation* allocation : allocations::exposed()) guess(work, *allocation);
}

void resolve(Work work, const std::vector<Access>& accesses) {
  static Shape unwatched(calls, "unwatched thread address");
  const DriverScope scope;
  for (const Access& access : accesses) {
    const Range range = Range::of(access.address, access.bytes);
    if (!narrowTo(work, range, access.kind != kRead && access.kind != kMayRead)) continue;
    while (const uint64_t address = nextUnwatched(work, range)) unwatched.write({thisThread(), address});
  }
  const Locked locked;
  if (!locked) return;
  for (auto at = guesses->lower_bound({work.turn, 0}); at != guesses->end() && at->first.first == work.turn;) {
    if (Allocation* const allocation = allocations::at(at->first.second))
      watches::settle(work, *allocation, Basis::kKernel);
    at = guesses->erase(at);
  }
}

void uploading(const void* source, uint64_t bytes) {
  if (!settings::kernelsRun || bytes < sizeof(uint64_t) || bytes > kMostBytesSearched) return;
  const Range range = Range::of(reinterpret_cast<uint64_t>(source), bytes);
  bool isKnownMemory;
  {
    const Locked locked;
    if (!locked || allocations::exposed().size() == allocations::all().size()) return;
    const Allocation* const allocation = allocations::at(range.start);
    isKnownMemory = allocation && range.end <= allocation->range.end;
  }
  const DriverScope scope;
  if (isKnownMemory) return forEachTarget(source, bytes / sizeof(uint64_t), allocations::expose);

  // Read through the system, since a bad pointer must get the driver's error and not a crash here.
  const int programsErrno = errno;
  uint64_t words[kWordsAtOnce];
  for (uint64_t at = range.start; at < range.end; at += sizeof words) {
    const size_t wanted = std::min<uint64_t>(range.end - at, sizeof words);
    const iovec to{words, wanted}, from{reinterpret_cast<void*>(at), wanted};
    const ssize_t copied = process_vm_readv(getpid(), &to, 1, &from, 1, 0);
    if (copied > 0) forEachTarget(words, static_cast<size_t>(copied) / sizeof *words, allocations::expose);
  }
  errno = programsErrno;
}

}  // namespace recorder::watch
