// In a program built with ThreadSanitizer, the tool sees the recorder's calls of memcpy but not its atomics, and would
// report false races. These tell it the order that the atomics give. In any other program they do nothing.
#pragma once

extern "C" __attribute__((weak, visibility("default"))) void __tsan_acquire(void* address);
extern "C" __attribute__((weak, visibility("default"))) void __tsan_release(void* address);

namespace recorder {

inline void noteAcquire(void* atomic) {
  if (__tsan_acquire) __tsan_acquire(atomic);
}

inline void noteRelease(void* atomic) {
  if (__tsan_release) __tsan_release(atomic);
}

}  // namespace recorder
