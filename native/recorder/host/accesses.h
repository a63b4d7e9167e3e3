#pragma once

#include <ucontext.h>

#include "range.h"

namespace recorder::watch {

// Logs the program's access if it conflicts with pending work, or adds it to the running host function's footprint. It
// came from the instruction in `context`, or else from a call of `function`. Call it without the lock.
void noteAccess(Range range, bool isWrite, const ucontext_t* context, const char* function = "");

// Logs that the process is about to crash on an access to this address.
void noteCrash(uint64_t address, const ucontext_t& context);

}  // namespace recorder::watch
