// A _place_ is the number of the call stack at which the program stands. Each stack is written once, to the log
// `places`. 0 is no place.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace recorder {

// Call it once, before the others.
void startPlaces();

// It takes no lock of the program's, so it may be called under Python's or an allocator's.
uint32_t currentPlace();

// Parts of PyTorch that change what a call means, as bits.
enum Caller : uint32_t { kGraphTrees = 1, kProfiler = 2 };
// Whether this one is among the thread's Python frames.
bool isCalledBy(Caller caller);

// The same as `currentPlace` for the code that a signal has stopped. A signal handler may call it.
uint32_t interruptedPlace(const ucontext_t* context);

}  // namespace recorder
