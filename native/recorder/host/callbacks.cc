// Host functions: the memory that they may touch is watched until they run, and what they do touch is logged.
#include "callbacks.h"

#include <utility>

#include "../log/log.h"
#include "budget.h"
#include "driver-scope.h"
#include "lock.h"
#include "shared-pages.h"
#include "signals.h"
#include "watches.h"

namespace recorder::watch {
namespace {

constexpr size_t kMostWaiting = 16384;
constexpr uint64_t kDelayedCallbacks = 64;
constexpr timespec kDelay{0, 3000000};
// When closing all host memory for a run has become too slow, only this many bytes from its argument are closed.
constexpr uint64_t kBytesNearArgument = 1 << 20;

struct Waiting {
  Work work{};
  uint64_t argument = 0;
  order::Clock before;
  bool isReachWatched = false;
};

Lasting<OwnMap<uint64_t, Waiting>> waiting;
std::atomic<uint64_t> started{0};
SIGNAL_SAFE_THREAD_LOCAL Footprint* footprint = nullptr;

// Closing and opening a pool takes time for each of its pages.
Budget secondsForClosing(1, 0.1);

struct Charged {
  const double start = secondsNow();
  ~Charged() { secondsForClosing.spend(secondsNow() - start); }
};

bool canCloseAll() {
  if (allocations::all().empty() || secondsForClosing.isLeft()) return true;
  report(Trouble::kCallbacks);
  return false;
}

void closeForRun(pages::HoldList& closed, uint64_t argument) {
  if (allocations::all().empty()) return;
  if (!watches::areAny()) signals::stayFirst();
  const auto close = [&](const Allocation& allocation, Range range) {
    closed.add(range, pages::kNoAccess);
    spareStandardStreams(allocation, range, true);
  };
  if (canCloseAll()) {
    for (const auto& [start, allocation] : allocations::all()) close(allocation, allocation.range);
  } else if (const Allocation* const target = allocations::at(argument)) {
    close(*target, Range::of(argument, kBytesNearArgument).within(target->range));
  }
}

// The callback's own watches are settled, not retired: in a graph, other work has the same turn and may be pending.
void endWaiting(const Waiting& callback) {
  if (Allocation* const target = allocations::at(callback.argument))
    watches::settle(callback.work, *target, Basis::kCallbackArgument);
  if (callback.isReachWatched)
    for (auto& [start, allocation] : allocations::all())
      watches::settle(callback.work, allocation, Basis::kCallbackReach);
  watches::retire(callback.before);
}

// From just before the function's body until just after it.
class Run {
 public:
  explicit Run(uint64_t id) : id_(id) {
    const Locked locked;
    if (!locked) return;
    const Charged charged;
    const auto callback = waiting->extract(id);
    closeForRun(closed_, callback ? callback.mapped().argument : 0);
    if (callback) endWaiting(callback.mapped());
    footprint = new (takeBlock(sizeof(Footprint))) Footprint;
  }

  ~Run() {
    static Shape callback(recorder::touches, "callback id place");
    Footprint* const mine = std::exchange(footprint, outer_);
    if (mine == outer_) return;
    Lasting<OwnVector<uint64_t>> triples;
    const uint32_t place = mine->place;
    if (const Locked locked; locked) {
      const Charged charged;
      *triples = mine->triples();
      closed_.releaseAll();
      mine->~Footprint();
      giveBlockBack(mine, sizeof(Footprint));
    }
    callback.write({id_, place}, *triples);
    if (const Locked locked; locked) *triples = OwnVector<uint64_t>();
  }

 private:
  uint64_t id_;
  Footprint* outer_ = footprint;
  pages::HoldList closed_{};
};

}  // namespace

Footprint* currentFootprint() { return footprint; }
bool isInCallback() { return footprint; }

void callbackQueued(Work work, uint64_t id, uint64_t argument) {
  const Locked locked;
  if (!locked) return;
  if (waiting->size() == kMostWaiting) waiting->erase(waiting->begin());
  const bool isReachWatched = canCloseAll();
  (*waiting)[id] = {work, argument, order::before(work), isReachWatched};
  const Charged charged;
  if (Allocation* const target = allocations::at(argument)) watches::addWhole(work, *target, Basis::kCallbackArgument);
  if (isReachWatched)
    for (auto& [start, allocation] : allocations::all()) watches::addWhole(work, allocation, Basis::kCallbackReach);
}

void runCallback(uint64_t id, const std::function<void()>& body) {
  static Shape ran(calls, "callback-ran thread id");
  // Once a callback has begun, the host counts as having waited for it. So the first ones are delayed, to let a host
  // access that races with them happen first.
  if (started++ < kDelayedCallbacks) nanosleep(&kDelay, nullptr);
  ran.write({thisThread(), id});
  const ProgramScope scope;
  const Run run(id);
  body();
}

}  // namespace recorder::watch
