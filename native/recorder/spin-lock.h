#pragma once

#include <sched.h>

#include <atomic>

#include "thread-sanitizer.h"

// The dynamic loader may allocate for any other kind of thread-local variable, which a signal handler must not do.
#define SIGNAL_SAFE_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) thread_local

namespace recorder {

// A lock that a signal handler may take.
class SpinLock {
 public:
  void lock() {
    while (isHeld_.exchange(true, std::memory_order_acquire)) sched_yield();
    noteAcquire(this);
  }
  void unlock() {
    noteRelease(this);
    isHeld_.store(false, std::memory_order_release);
  }

 private:
  std::atomic<bool> isHeld_{false};
};

}  // namespace recorder
