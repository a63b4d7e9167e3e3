// Turns one launch's marks in the shadow into messages, and clears them. Each warp takes whole bitmaps.
#include "shadow.h"

using namespace recorder;

namespace {

constexpr uint32_t kWarp = 32, kAllLanes = ~0u;
// A bitmap with more runs than this has those that lie close together sent as one.
constexpr uint32_t kMostExactRuns = 256, kKeptGapBytes = 512;

__device__ void send(Shadow& shadow, Mailbox& mailbox, uint64_t addressAndKind, uint32_t label, uint3 lengths) {
  const uint32_t index = atomicAdd(&shadow.sent, 1);
  volatile uint32_t& knownRead = shadow.knownRead;
  if (index - knownRead >= kMessages) {
    uint32_t read;
    while (index - (read = static_cast<volatile uint32_t&>(mailbox.read)) >= kMessages) __nanosleep(2000);
    knownRead = read;
  }
  uint4* halves = reinterpret_cast<uint4*>(&mailbox.messages[index % kMessages]);
  __stwt(halves, make_uint4(addressAndKind, addressAndKind >> 32, label, index + 1));
  __stwt(halves + 1, make_uint4(lengths.x, lengths.y, lengths.z, index + 1));
}

// The bits that differ from the bit before: each is the start of a run, or just past the end of one.
__device__ uint32_t edgesOf(const uint32_t* words, uint32_t index) {
  return words[index] ^ (words[index] << 1 | (index > 0 ? words[index - 1] >> 31 : 0));
}

__device__ void sweepBitmap(Shadow& shadow, Mailbox& mailbox, uint32_t slot, uint64_t key, uint32_t* words) {
  const uint32_t lane = threadIdx.x % kWarp;
  uint4* bitmap = reinterpret_cast<uint4*>(shadow.bitmaps[slot]);
#pragma unroll
  for (uint32_t round = 0; round < kWordsOfBitmap / 4 / kWarp; round++)
    reinterpret_cast<uint4*>(words)[round * kWarp + lane] = __ldcg(&bitmap[round * kWarp + lane]);
  for (uint32_t index = lane; index < kWordsOfBitmap / 4; index += kWarp) bitmap[index] = {};
  __threadfence();
  __syncwarp();
  if (lane == 0) atomicExch(&shadow.keys[slot], 0);

  uint32_t edgeCount = 0;
  for (uint32_t index = lane; index < kWordsOfBitmap; index += kWarp) edgeCount += __popc(edgesOf(words, index));
  for (uint32_t apart = kWarp / 2; apart > 0; apart /= 2) edgeCount += __shfl_xor_sync(kAllLanes, edgeCount, apart);

  const uint32_t sort = (key >> 32 & 15) - 1, width = sort % kWidths;
  const uint64_t base = ((key & 0xffffffff) * kBitsOfBitmap << width) | uint64_t{sort / kWidths} << kKindInMessage;
  const uint32_t keptGap = edgeCount > 2 * kMostExactRuns ? kKeptGapBytes : 1;
  // All lanes walk the same edges. These are byte offsets from `base`, and `end` is 0 until a run has ended.
  uint32_t start = 0, firstRunEnd = 0, lastRunStart = 0, end = 0;
  bool isInRun = false;
  const auto flush = [&] {
    if (lane == 0 && end > 0)
      send(shadow, mailbox, base + start, key >> kLabelInKey, {end - start, firstRunEnd - start, end - lastRunStart});
  };
  const auto pass = [&](uint32_t bit) {
    const uint32_t at = bit << width;
    if ((isInRun = !isInRun)) {
      if (end == 0 || at - end >= keptGap) flush(), start = at;
      lastRunStart = at;
    } else {
      if (lastRunStart == start) firstRunEnd = at;
      end = at;
    }
  };
  for (uint32_t first = 0; first < kWordsOfBitmap; first += kWarp) {
    for (uint32_t lanes = __ballot_sync(kAllLanes, edgesOf(words, first + lane)); lanes; lanes &= lanes - 1) {
      const uint32_t index = first + __ffs(lanes) - 1;
      for (uint32_t edges = edgesOf(words, index); edges; edges &= edges - 1) pass(index * 32 + __ffs(edges) - 1);
    }
  }
  if (isInRun) pass(kBitsOfBitmap);
  flush();
  __syncwarp();
}

}  // namespace

extern "C" __global__ void __launch_bounds__(kSweeperThreads)
    memtwinSweep(Shadow* shadow, Mailbox* mailbox, uint32_t ticket) {
  __shared__ alignas(16) uint32_t words[kSweeperThreads / kWarp][kWordsOfBitmap];
  const uint32_t lane = threadIdx.x % kWarp;
  for (uint32_t slot = blockIdx.x * kSweeperThreads + threadIdx.x; slot < kSlots;
       slot += kSweeperBlocks * kSweeperThreads) {
    const uint64_t key = __ldcg(&shadow->keys[slot]);
    const bool isOurs = key != 0 && key >> (kLabelInKey + kNodeBits) == ticket;
    for (uint32_t lanes = __ballot_sync(kAllLanes, isOurs); lanes; lanes &= lanes - 1) {
      const uint32_t owner = __ffs(lanes) - 1;
      sweepBitmap(*shadow, *mailbox, slot - lane + owner, __shfl_sync(kAllLanes, key, owner),
                  words[threadIdx.x / kWarp]);
    }
  }
  // The last block to finish sends kSwept, so that it follows all the other messages of this launch.
  __syncthreads();
  if (threadIdx.x > 0 || atomicInc(&shadow->sweptBlocks[ticket], kSweeperBlocks - 1) < kSweeperBlocks - 1) return;
  const uint32_t hasOverflowed = atomicExch(&shadow->hasOverflowed[ticket], 0);
  const uint64_t start = atomicExch(&shadow->startTimes[ticket], 0);
  const uint32_t micros = start ? (nanoseconds() - start) / 1000 : 0;
  const uint32_t mayPoll = atomicExch(&shadow->loadsInARow[ticket], 0) == kPollingLoads;
  send(*shadow, *mailbox, uint64_t{kSwept} << kKindInMessage, ticket << kNodeBits, {hasOverflowed, micros, mayPoll});
}
