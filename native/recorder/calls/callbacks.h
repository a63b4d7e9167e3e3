// Host functions. The driver is given a wrapper, which runs the program's function and records what it touches.
#pragma once

#include "call.h"

namespace recorder {

// Each replaces the program's function and argument. A graph's callback may run many times, and is never freed.
Callback* wrapHostFunction(driver::HostNode& node, bool runsOnce);
Callback* wrapStreamCallback(driver::HostNode& arguments);
// A program that asks for a node's parameters must get its own function and argument, not the wrapper's. It may change
// one of them and set them again.
void unwrapHostFunction(driver::HostNode& node);
// Frees a callback that the driver refused to queue.
void dropCallback(Callback* callback);

// The number by which the log names it.
uint64_t idOf(const Callback& callback);

// Notes that the callback will run once more, as part of `work`.
void queueCallback(Callback& callback, watch::Work work);

}  // namespace recorder
