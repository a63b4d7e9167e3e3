// What the device code and the recorder share. A patched kernel marks its accesses in a shadow, and a sweeper kernel,
// queued behind it, turns the marks into ranges for the host and clears them. So the program never waits.
//
// The shadow is a hash table of bitmaps. A bit stands for one access of its bitmap's width, which is exact, since a GPU
// aligns each access to its width.
//
//   label    = ticket (12 bits) | node (16)                       a launch in flight, and a kernel of its graph
//   key      = label (28) | kind * 5 + log2(width) + 1 (4) | address / width / kBitsOfBitmap (32)
//   userdata = is a graph (1) | label (28) | the shadow's address / 4096 (35)
//
// The userdata is all that a patch is told. A graph's kernels share theirs, so each takes its node from its grid's id.
#pragma once

#include <cstdint>

namespace recorder {

constexpr uint32_t kNodeBits = 16, kNodes = 1 << kNodeBits, kTickets = 1 << 12, kSlots = 1 << 16;
constexpr uint32_t kWordsOfBitmap = 1024, kBitsOfBitmap = kWordsOfBitmap * 32;
constexpr uint32_t kWidths = 5, kLabelInKey = 36, kLabelInUserdata = 35, kShadowAlignBits = 12;
constexpr uint32_t kSweeperBlocks = 256, kSweeperThreads = 128;
// A launch of one thread that loads so often with no store in between may be waiting for someone else's store.
constexpr uint32_t kPollingLoads = 32;

constexpr uint64_t userdataOf(uint64_t shadow, uint64_t ticket, uint64_t isGraph) {
  return isGraph << 63 | ticket << (kLabelInUserdata + kNodeBits) | shadow >> kShadowAlignBits;
}

struct Shadow {
  uint32_t bitmaps[kSlots][kWordsOfBitmap];
  unsigned long long keys[kSlots];
  // Indexed by ticket, as are the next two.
  uint32_t hasOverflowed[kTickets], sweptBlocks[kTickets];
  // It stays at kPollingLoads once it is there.
  uint32_t loadsInARow[kTickets];
  // In nanoseconds, and 0 before the launch's first mark.
  unsigned long long startTimes[kTickets];
  // How many messages have been started, and how many the host is known to have read.
  uint32_t sent, knownRead;
};

// One range of touched bytes. Only its first and last runs are certain: if `firstRunBytes < bytes`, there are gaps.
//
// The kind kSwept ends a launch. `bytes` then says whether the shadow overflowed, `firstRunBytes` is the launch's time
// in microseconds, and `lastRunBytes` says whether it reached kPollingLoads.
//
// Each 16-byte half is one store and carries the message's number, so the sweeper needs no fence.
struct alignas(32) Message {
  uint64_t addressAndKind;
  uint32_t label, number;
  uint32_t bytes, firstRunBytes, lastRunBytes, numberAgain;
};
constexpr uint32_t kKindInMessage = 56, kSwept = 255, kMessages = 1 << 17;

#ifdef __CUDACC__
__device__ inline uint64_t nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
#endif

// A ring in the host's memory.
struct Mailbox {
  Message messages[kMessages];
  uint32_t read;
};

}  // namespace recorder
