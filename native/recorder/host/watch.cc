// The calls of watch.h that tell of memory, copies and waits. kernels.cc, callbacks.cc, driver-scope.cc and hooks.cc
// have the others.
#include "watch.h"

#include <pthread.h>
#include <sys/mman.h>

#include "code.h"
#include "driver-scope.h"
#include "hooks.h"
#include "lock.h"
#include "pages.h"
#include "shared-pages.h"
#include "signals.h"
#include "watches.h"

namespace recorder::watch {
namespace {

void remove(Allocation& allocation) {
  watches::removeAllOf(allocation);
  allocations::remove(allocation);
}

void leaveChildAlone() {
  markForkedChild();
  pages::openWithoutLock(Range::of(0, ~uint64_t{0}));
  signals::handBack();
}

// The C library writes out its streams after this, from buffers that may share a page with registered memory.
__attribute__((destructor)) void stopAtExit() {
  if (const Locked locked; locked) pages::giveUpAll();
}

}  // namespace

void start() {
  startLock();
  findLibraries();
  findStandardStreams();
  connectToPreload();
  pthread_atfork(nullptr, nullptr, leaveChildAlone);
}

void catchCrashes() {
  if (const Locked locked; locked) signals::stayFirst();
}

void addMemory(uint64_t address, uint64_t bytes, Memory kind) {
  const Range range = Range::of(address, bytes);
  if (range.isEmpty()) return;
  const DriverScope scope;
  Allocation* allocation;
  {
    const Locked locked;
    if (!locked) return;
    // Any allocation that is still here was freed unseen, as at the end of its context.
    while (Allocation* const stale = allocations::firstIn(range)) remove(*stale);
    allocation = &allocations::add(range, kind);
    signals::stayFirst();
    hookSystemCalls();
    if (kind != Memory::kRegistered) return allocations::adopt(*allocation, {range, PROT_READ | PROT_WRITE}, kind);
  }
  for (const Mapping part : protectablePartsOf(range))
    if (const Locked locked; locked && allocations::at(address) == allocation)
      allocations::adopt(*allocation, part, kind);
  if (const Locked locked; locked) spareSignalStacks();
}

void removeMemory(uint64_t address) {
  const Locked locked;
  Allocation* const allocation = locked ? allocations::at(address) : nullptr;
  if (allocation && allocation->range.start == address) remove(*allocation);
}

bool isHostVisible(uint64_t address) {
  const Locked locked;
  return locked && allocations::at(address);
}

Work queued(Queue queue) {
  const Locked locked;
  return locked ? order::next(queue) : Work{queue, 0};
}

void touches(Work work, bool isWrite, uint64_t address, uint64_t rowBytes, uint64_t rows, uint64_t pitch) {
  if (const Locked locked; locked) watches::addExact(work, Rows::of(address, rowBytes, rows, pitch), isWrite);
}

void recorded(uint64_t event, Queue queue) {
  if (const Locked locked; locked) order::record(event, queue);
}

void waitsFor(Queue queue, uint64_t event) {
  if (const Locked locked; locked) order::addWait(queue, event);
}

void forgetEvent(uint64_t event) {
  if (const Locked locked; locked) order::forget(event);
}

void hostWaitedForQueue(Queue queue) {
  if (const Locked locked; locked) watches::retire(order::endOf(queue));
}

void hostWaitedForEvent(uint64_t event) {
  if (const Locked locked; locked) watches::retire(order::atEvent(event));
}

}  // namespace recorder::watch
