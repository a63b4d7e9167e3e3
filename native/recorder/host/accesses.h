#pragma once

#include <ucontext.h>

#include "range.h"

namespace recorder::watch {

// Logs an access of the program's if it meets pending work, or counts it as the running host function's. It came from
// the instruction in `context`, or else from a call of `function`. Call it without the lock.
void noteAccess(Range range, bool isWrite, const ucontext_t* context, const char* function = "");

// The process is about to end, since it touched this address.
void noteCrash(uint64_t address, const ucontext_t& context);

}  // namespace recorder::watch
