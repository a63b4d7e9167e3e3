#include "accesses.h"

#include "../log/log.h"
#include "../places/places.h"
#include "callbacks.h"
#include "driver-scope.h"
#include "lock.h"
#include "watches.h"

namespace recorder::watch {
namespace {

// The first part of the range that is to be logged. No part reaches past one allocation.
Range firstHit(Range range, bool isWrite) {
  const Locked locked;
  if (!locked) return {};
  for (; Allocation* const allocation = allocations::firstIn(range); range.start = allocation->range.end) {
    const Range part = range.within(allocation->range);
    if (watches::hit(*allocation, part, isWrite)) return part;
  }
  return {};
}

bool addTo(Footprint& footprint, Range range, bool isWrite) {
  const Locked locked;
  return locked && footprint.add(range, isWrite);
}

}  // namespace

void noteAccess(Range range, bool isWrite, const ucontext_t* context, const char* function) {
  static Shape hostAccess(calls, "host-access thread place address bytes isWrite");
  if (isInDriver() || Log::isWritingOnThisThread()) return;
  // Finding the place reads the program's memory.
  const DriverScope scope;
  const auto place = [&] { return context ? interruptedPlace(context) : currentPlace(); };
  if (Footprint* const footprint = currentFootprint()) {
    if (addTo(*footprint, range, isWrite) && !footprint->place) footprint->place = place();
    return;
  }
  for (Range part; !(part = firstHit(range, isWrite)).isEmpty(); range.start = part.end)
    hostAccess.write({thisThread(), place(), part.start, part.bytes(), isWrite}, {}, function);
}

void noteCrash(uint64_t address, const ucontext_t& context) {
  // Only the first crash is noted, since walking a corrupt stack may fault again.
  static std::atomic<bool> wasNoted{false};
  if (Log::isWritingOnThisThread() || !isRecordedProcess() || wasNoted.exchange(true)) return;
  const DriverScope scope;
  static Shape crash(calls, "host-crash thread place address");
  // The translator's numbers have 53 bits, and no memory lies that high.
  if (!(address >> 52)) crash.write({thisThread(), interruptedPlace(&context), address});
}

}  // namespace recorder::watch
