#include "beyond.h"

#include <algorithm>

#include "../memory/bytes.h"

namespace nogpu {
namespace {

constexpr uint64_t kWordBytes = sizeof(Address), kChunkWords = 256;
// Most of what a table points to is plain data, so the search goes on only if this many bytes hold a pointer.
constexpr uint64_t kGlanceBytes = 256;

}  // namespace

bool PointerSearch::note(Address address, bool isWritten) {
  Allocation* allocation = allocationAt(address);
  if (!allocation && wasFreedAt(address)) freed_.insert(address);
  if (!allocation || !isThere(context_, *allocation, address, false)) return false;
  const Address end = usableEnd(*allocation, address);
  const auto [entry, isNew] = indices_.try_emplace(end, targets_.size());
  if (isNew) targets_.push_back({allocation, address, end, false});
  Target& target = targets_[entry->second];
  target.lowest = std::min(target.lowest, address);
  target.isWritten |= isWritten;
  return true;
}

PointerSearch::Outcome PointerSearch::scan(Address start, Address end, uint64_t mostBytes, bool isWritten) {
  Outcome outcome;
  Address at = (start + kWordBytes - 1) / kWordBytes * kWordBytes;
  const uint64_t allWords = end > at ? (end - at) / kWordBytes : 0;
  uint64_t wordsLeft = std::min({allWords, mostBytes / kWordBytes, bytesLeft_ / kWordBytes});
  outcome.isComplete = wordsLeft == allWords;
  bytesLeft_ -= wordsLeft * kWordBytes;
  while (wordsLeft > 0) {
    static constexpr Address kZeros[kChunkWords] = {};
    Address words[kChunkWords];
    const uint64_t count = std::min(wordsLeft, kChunkWords);
    readBytes(words, at, count * kWordBytes);
    if (!std::equal(words, words + count, kZeros))
      for (uint64_t index = 0; index < count; index++)
        if (couldBeAddress(words[index])) outcome.hasFound |= note(words[index], isWritten);
    at += count * kWordBytes;
    wordsLeft -= count;
  }
  return outcome;
}

bool PointerSearch::lookIn(const Allocation& table, Address start, Address end, bool isWritten) {
  if (!table.isLive) return false;
  const Outcome outcome = scan(start, end, bytesLeft_, isWritten);
  return outcome.hasFound && outcome.isComplete && !table.isKernelsOutput;
}

bool PointerSearch::lookDeeper() {
  bool isComplete = true;
  for (size_t index = 0, count = targets_.size(); index < count; index++) {
    // A copy, since the list grows.
    const Target target = targets_[index];
    if (!target.allocation->isLive) continue;
    const Outcome glance = scan(target.lowest, target.end, kGlanceBytes, target.isWritten);
    if (glance.isComplete) continue;
    if (glance.hasFound)
      isComplete &= scan(target.lowest + kGlanceBytes, target.end, bytesLeft_, target.isWritten).isComplete;
    else
      isComplete &= bytesLeft_ > 0;
  }
  return isComplete;
}

}  // namespace nogpu
