// The sanitizer calls these before each access to global memory. Their parameters are those of sanitizer_patching.h.
#include "../access.h"
#include "shadow.h"

using namespace recorder;

namespace {

constexpr uint32_t kReadFlag = 1, kWriteFlag = 2, kPrefetchFlag = 8;
constexpr uint32_t kMostProbes = 128, kWidest = 4;
constexpr int kGoOn = 0;

// Identifies a word of the shadow: the lower 36 bits of its bitmap's key, and then its index in that bitmap.
__device__ __forceinline__ uint64_t wordOf(uint32_t kind, uint32_t width, uint64_t unit) {
  return uint64_t{kind * kWidths + width + 1} << 42 | (unit >> 5 & ((1ull << 42) - 1));
}

__device__ __forceinline__ Shadow* shadowOf(uint64_t told) {
  return reinterpret_cast<Shadow*>((told & ((1ull << kLabelInUserdata) - 1)) << kShadowAlignBits);
}

__device__ __forceinline__ void mark(void* userdata, uint64_t word, uint32_t bits) {
  const uint64_t told = reinterpret_cast<uint64_t>(userdata);
  uint64_t grid = 0;
  if (told >> 63) asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  const uint64_t label = told << 1 >> (kLabelInUserdata + 1) | grid % kNodes;
  Shadow* shadow = shadowOf(told);
  __builtin_assume(__isGlobal(shadow));
  const unsigned long long key = label << kLabelInKey | word / kWordsOfBitmap;
  uint32_t slot = key * 0x9E3779B97F4A7C15ull >> 40;
#pragma unroll 1
  for (uint32_t probe = 1; probe <= kMostProbes; slot += probe++) {
    // A plain, possibly stale, load is enough. At worst it shows a key that has since been swept, and this key then
    // gets a second bitmap.
    unsigned long long found = shadow->keys[slot % kSlots];
    if (found == 0) found = atomicCAS(&shadow->keys[slot % kSlots], 0, key);
    if (found == 0) atomicCAS(&shadow->startTimes[label >> kNodeBits], 0, nanoseconds());
    if (found != 0 && found != key) continue;
    atomicOr(&shadow->bitmaps[slot % kSlots][word % kWordsOfBitmap], bits);
    return;
  }
  shadow->hasOverflowed[label >> kNodeBits] = 1;
}

// A warp mostly touches consecutive addresses, or a single one. One thread then marks for all that share its word.
__device__ __forceinline__ void markAccess(void* userdata, uint32_t kind, uint64_t address, uint32_t bytes) {
  const uint32_t width = min(31 - __clz(bytes), kWidest), active = __activemask(), first = __ffs(active) - 1;
  uint32_t lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  const uint64_t unit = address >> width, word = wordOf(kind, width, unit), mine = word << 5 | unit % 32;
  const uint64_t step = mine - __shfl_sync(active, mine, first);
  const uint32_t bit = unit % 32;
  uint32_t bits = bytes > 16 ? 3u << bit : 1u << bit;
  if (__all_sync(active, step == lane - first && bytes <= 16)) {
    bits = bit >= lane ? active << (bit - lane) : active >> (lane - bit);
    if (__ffs(bits) - 1 != bit) return;
  } else if (__all_sync(active, step == 0 && bytes <= 16) && lane != first) {
    return;
  }
  mark(userdata, word, bits);
}

__device__ __forceinline__ int markBulk(void* userdata, uint32_t kind, uint64_t address, uint32_t units) {
  for (uint64_t unit = address >> kWidest, end = unit + units; userdata && unit < end;) {
    const uint32_t count = min(end - unit, 32 - unit % 32);
    mark(userdata, wordOf(kind, kWidest, unit), ~0u >> (32 - count) << unit % 32);
    unit += count;
  }
  return kGoOn;
}

// Counts the consecutive loads of a one-thread launch, to detect polling. A graph's kernels share one ticket, so they
// are not counted. The first test is cheap, and nearly always returns.
__device__ __forceinline__ void countLoads(void* userdata, uint32_t kind) {
  const uint64_t told = reinterpret_cast<uint64_t>(userdata);
  if (__activemask() != 1 || told >> 63) return;
  if ((blockDim.x | blockDim.y | blockDim.z | gridDim.x | gridDim.y | gridDim.z) != 1) return;
  uint32_t& loads = shadowOf(told)->loadsInARow[told >> (kLabelInUserdata + kNodeBits)];
  if (loads < kPollingLoads) loads = kind == kRead ? loads + 1 : 0;
}

}  // namespace

#define PATCH extern "C" __device__ __noinline__ int

PATCH memtwinAccess(void* userdata, uint64_t, void* address, uint32_t bytes, uint32_t flags, const void*) {
  if (!userdata || flags & kPrefetchFlag || !(flags & (kReadFlag | kWriteFlag))) return kGoOn;
  const uint32_t kind = !(flags & kWriteFlag) ? kRead : flags & kReadFlag ? kAtomic : kWrite;
  countLoads(userdata, kind);
  markAccess(userdata, kind, reinterpret_cast<uint64_t>(address), bytes);
  return kGoOn;
}

PATCH memtwinCopyToShared(void* userdata, uint64_t, void* from, uint32_t, uint32_t bytes) {
  if (userdata && from && bytes) markAccess(userdata, kRead, reinterpret_cast<uint64_t>(from), bytes);
  return kGoOn;
}

PATCH memtwinBulkRead(void* userdata, uint64_t, uint64_t from, uint32_t, uint32_t, uint32_t unitsAndMask, uint32_t) {
  return markBulk(userdata, kRead, from, unitsAndMask & 0xffff);
}

PATCH memtwinBulkWrite(void* userdata, uint64_t, uint64_t to, uint32_t, uint32_t units) {
  return markBulk(userdata, kWrite, to, units);
}

PATCH memtwinBulkReduce(void* userdata, uint64_t, uint64_t to, uint32_t, uint32_t units) {
  return markBulk(userdata, kAtomic, to, units);
}
