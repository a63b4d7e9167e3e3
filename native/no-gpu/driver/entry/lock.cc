#include "lock.h"

#include <condition_variable>

namespace nogpu {
namespace {

std::mutex lock;
auto& changed = *new std::condition_variable;

}  // namespace

std::mutex& theLock() { return lock; }

void withoutLock(const std::function<void()>& action) {
  struct Unlocked {
    Unlocked() { lock.unlock(); }
    ~Unlocked() { lock.lock(); }
  } unlocked;
  action();
}

void waitUntil(const std::function<bool()>& isMet) {
  std::unique_lock held(lock, std::adopt_lock);
  changed.wait(held, isMet);
  held.release();
}

void wakeWaiters() { changed.notify_all(); }

}  // namespace nogpu
