// The addresses on this thread's stack, innermost first. Each is inside its call, or is where a signal stopped the
// thread.
#pragma once

#include <cstddef>
#include <cstdint>

namespace recorder::stacks {

// About 20 frames are the recorder's, the driver's and the runtime's. Unoptimised Thrust adds as many again.
constexpr size_t kMostFrames = 64;

struct Walk {
  size_t count = 0;
  uint64_t addresses[kMostFrames];
};

// With the system's unwinder, which reads each frame's description anew. Unless `stoppedAt` is 0, the walk begins at
// that instruction, which a signal has stopped. A signal handler may call it.
void walkSlowly(Walk& walk, uintptr_t stoppedAt = 0);

// The same from the caller outwards, by rules that it remembers for each return address, until the count of unloaded
// libraries changes. It gives false at a frame that only the system's unwinder can follow.
bool walkQuickly(Walk& walk, uint64_t unloads);

}  // namespace recorder::stacks
