// The first and last pages of registered memory may hold other data. The C library passes such data to system calls
// that cannot be interposed, and those fail on a closed page: output would be lost, and a lock's wait would abort. So a
// page that shows signs of such use is _spared_: left open. Call these under the lock.
#pragma once

#include "allocations.h"

namespace recorder::watch {

// It needs no lock. Call it once, before the others.
void findStandardStreams();

// After this range was closed, opens its shared pages that hold a buffer of standard input, output or error.
void spareStandardStreams(const Allocation& allocation, Range closed, bool isClosedToReads);

// The system ends a process if it cannot write a signal's frame. Python's faulthandler has its stack on the heap.
void spareSignalStack(Range stack);

// After a fault outside the registered bytes of a shared page, spares the page if the access was atomic (a lock) or the
// C library's. Says whether it did.
bool spareNeighbour(uint64_t address, bool isAtomic, bool isByCLibrary);

}  // namespace recorder::watch
