// When work runs. It runs at once, inside its call, unless it follows pending work. Only host functions and waits for a
// value become pending by themselves.
#pragma once

#include <functional>
#include <vector>

#include "../devices/contexts.h"

namespace nogpu {

// Work that could not run at once. Null stands for work that has run.
using Pending = std::shared_ptr<struct Task>;

struct Job {
  // It may be empty. It runs under the lock, and must not throw.
  std::function<void()> run = {};
  // If this is set, `run` is the program's own code, and runs on that context's thread, without the lock.
  Context* hostOf = nullptr;
  // If this is set, the job first waits until it gives true.
  std::function<bool()> isReady = {};
};

// Runs `job` after all of `after`, whose null and finished entries are ignored. With no job, it only joins them.
Pending schedule(const std::vector<Pending>& after, Job job = {});

bool isDone(const Pending& work);
bool isAnyWorkPending();
// It lets go of the lock meanwhile.
void waitFor(Pending work);

// Whether this thread is running one of the program's host functions.
bool isInHostFunction();
inline void refuseInHostFunction() { require(!isInHostFunction(), kNotPermitted); }

}  // namespace nogpu
