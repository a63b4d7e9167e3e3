#include "footprint.h"

#include <algorithm>
#include <tuple>

#include "../log/log.h"

namespace recorder {
namespace {

constexpr size_t kMostRanges = 1 << 18;

uint32_t guessOf(uint32_t kind) { return kind == kRead || kind == kMayRead ? kMayRead : kMayWrite; }

}  // namespace

void logFootprint(uint64_t launch, Outcome outcome, const std::vector<uint64_t>& groups) {
  static Shape footprint(touches, "footprint id isComplete micros mayPoll");
  footprint.write({launch, outcome.isComplete, outcome.micros, outcome.mayPoll}, groups);
}

void Footprint::add(const Message& message) {
  const uint32_t node = message.label % kNodes, kind = message.addressAndKind >> kKindInMessage;
  const uint64_t start = message.addressAndKind % (1ull << kKindInMessage), end = start + message.bytes;
  ranges_.push_back({node, kind, start, start + message.firstRunBytes});
  if (message.firstRunBytes < message.bytes) {
    ranges_.push_back({node, kind, end - message.lastRunBytes, end});
    ranges_.push_back({node, guessOf(kind), start, end});
  }
  if (ranges_.size() >= 4 * kMostRanges) bound();
}

// Joins ranges that are at most `gapBytes` apart. A join over a gap is a guess, so the first contiguous part is also
// kept as it was, and can still show a certain race.
void Footprint::join(uint64_t gapBytes) {
  std::sort(ranges_.begin(), ranges_.end(), [](const Range& a, const Range& b) {
    return std::tie(a.node, a.kind, a.start) < std::tie(b.node, b.kind, b.start);
  });
  std::vector<Range> joined;
  for (size_t first = 0, next; first < ranges_.size(); first = next) {
    Range dense = ranges_[first], all = dense;
    for (next = first + 1; next < ranges_.size(); next++) {
      const Range& range = ranges_[next];
      if (range.node != all.node || range.kind != all.kind || range.start > all.end + gapBytes) break;
      if (range.start <= dense.end) dense.end = std::max(dense.end, range.end);
      all.end = std::max(all.end, range.end);
    }
    all.kind = guessOf(all.kind);
    if (dense.kind != all.kind) joined.push_back(dense);
    if (dense.kind == all.kind || dense.end < all.end) joined.push_back(all);
  }
  ranges_.swap(joined);
}

void Footprint::bound() {
  join(0);
  for (uint64_t gapBytes = 511; ranges_.size() > kMostRanges && gapBytes < 1ull << 48; gapBytes *= 8) join(gapBytes);
}

std::vector<Access> Footprint::finish(uint64_t launch, Outcome outcome) {
  bound();
  std::vector<Access> accesses;
  std::vector<uint64_t> groups;
  for (const auto& [node, kind, start, end] : ranges_) {
    accesses.push_back({kind, start, end - start});
    uint64_t* last = groups.empty() ? nullptr : &groups.back() - 5;
    const bool isAlike = last && last[0] == node && last[1] == kind && last[3] == end - start && start > last[2];
    if (isAlike && last[4] == 1) last[5] = start - last[2];
    if (isAlike && start == last[2] + last[4] * last[5])
      last[4]++;
    else
      groups.insert(groups.end(), {node, kind, start, end - start, 1, 0});
  }
  logFootprint(launch, outcome, groups);
  return accesses;
}

}  // namespace recorder
