// One lock guards all the state in this folder. Its holder must not touch the program's memory or write a log: a thread
// that holds a log's lock may fault, and then needs this lock.
#pragma once

namespace recorder::watch {

// Test it before going on. It is false in a forked child, and in one of the program's signal handlers if that
// interrupted this thread while it held the lock.
class Locked {
 public:
  Locked();
  ~Locked();
  Locked(const Locked&) = delete;
  explicit operator bool() const { return isHeld_; }

 private:
  bool isHeld_;
};

void startLock();
void markForkedChild();
bool isForkedChild();
// False after vfork too, whose child shares its parent's memory.
bool isRecordedProcess();

enum class Trouble { kStack, kMapping, kProtection, kSteps, kHeap, kTooMuchWork, kCallbacks, kInterrupted, kCount };

// Each is logged once, when the lock is next released.
void report(Trouble trouble);

}  // namespace recorder::watch
