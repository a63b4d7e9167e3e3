// One lock guards all that the stand-in knows.
#pragma once

#include <functional>
#include <mutex>

namespace nogpu {

std::mutex& theLock();

// Lets go of the lock meanwhile: for the program's own code, and for whatever may take long. Other threads may then
// destroy anything to which the caller holds no shared_ptr.
void withoutLock(const std::function<void()>& action);

// Releases the lock until `isMet` gives true. That is tested again after each `wakeWaiters`.
void waitUntil(const std::function<bool()>& isMet);
void wakeWaiters();

}  // namespace nogpu
