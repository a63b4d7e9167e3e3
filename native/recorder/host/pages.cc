#include "pages.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <new>
#include <tuple>

#include "lock.h"
#include "originals.h"
#include "own-heap.h"

namespace recorder::watch::pages {

struct Link {
  Range range;
  Hold hold;
  Link* next;
};

namespace {

// Each span may need its own mapping, and the program needs its share of the 65,530 that Linux allows by default.
constexpr size_t kMostSpans = 30000;

enum GivenUp : uint8_t { kNot, kForNow, kForGood };

// Pages that are all alike. A span reaches to the start of the next, and the last one is blank.
struct Span {
  std::array<int, kHolds> holds{};
  int owners = 0, original = 0, current = 0;
  GivenUp givenUp = kNot;

  auto fields() const { return std::tie(holds, owners, original, current, givenUp); }
};

using Spans = OwnMap<uint64_t, Span>;
Lasting<Spans> spans;
int sharedOpeners;
std::atomic<int> sharedHolds{0};
std::atomic<bool> needsRepair{false};
bool isAllGivenUp;
uint64_t changes;

const Span& spanBefore(Spans::iterator next) {
  static constexpr Span kBlank;
  return next == spans->begin() ? kBlank : std::prev(next)->second;
}

Spans::iterator splitAt(uint64_t address) {
  const auto next = spans->upper_bound(address);
  return spans->try_emplace(next, address, spanBefore(next));
}

int wantedFor(const Span& span) {
  const auto& holds = span.holds;
  if (isAllGivenUp || span.givenUp || holds[kLetAll] || (holds[kShared] && sharedOpeners)) return span.original;
  if (holds[kNoAccess] && !holds[kLetRead]) return PROT_NONE;
  return holds[kNoAccess] || holds[kNoWrites] ? span.original & ~PROT_WRITE : span.original;
}

// Opening a whole allocation merges mappings, so it works even at the limit on mappings, where a split would fail.
void giveUpAround(Range range) {
  report(Trouble::kProtection);
  const Range opened = originals::restore(range, true);
  for (auto at = spans->lower_bound(opened.start); at != spans->end() && at->first < opened.end; ++at) {
    Span& span = at->second;
    span.current = span.original;
    if (span.owners) span.givenUp = std::max(span.givenUp, kForNow);
  }
}

void apply(Spans::iterator at, Spans::iterator end) {
  const auto isDue = [](const Span& span) { return span.owners && wantedFor(span) != span.current; };
  while (at != end) {
    if (!isDue(at->second)) {
      ++at;
      continue;
    }
    const uint64_t start = at->first;
    const int wanted = wantedFor(at->second);
    const bool isAffordable = spans->size() <= kMostSpans || wanted == at->second.original;
    for (; at != end && isDue(at->second) && wantedFor(at->second) == wanted; ++at) at->second.current = wanted;
    changes++;
    if (!isAffordable || !originals::protect({start, at->first}, wanted)) giveUpAround({start, at->first});
  }
}

void applyToAll() {
  if (!spans->empty()) apply(spans->begin(), std::prev(spans->end()));
}

template <class Change>
void update(Range range, Change change) {
  if (range.isEmpty()) return;
  range = range.wholePages();
  const auto first = splitAt(range.start), last = splitAt(range.end);
  for (auto at = first; at != last; ++at) change(at->second);
  apply(first, last);
  for (auto at = first, end = std::next(last); at != end;)
    at = at->second.fields() == spanBefore(at).fields() ? spans->erase(at) : std::next(at);
}

}  // namespace

void adopt(Range range, int protection) {
  // An adopted page may be closed just now, so `protection`, which the caller observed, counts only for new pages.
  const auto originalAt = [&](uint64_t address) { return spanBefore(spans->upper_bound(address)).original; };
  update(range, [&](Span& span) {
    if (!span.owners++) span.original = span.current = protection;
  });
  if (!originals::add(range.wholePages(), originalAt(range.start))) {
    report(Trouble::kProtection);
    update(range, [](Span& span) { span.givenUp = kForGood; });
  }
}

void disown(Range range) {
  update(range, [](Span& span) {
    if (span.owners == 1) span.givenUp = kForGood;
  });
  update(range, [](Span& span) {
    if (!--span.owners) span = {span.holds};
  });
  originals::remove(range.wholePages());
}

void setOriginal(Range range, int protection) {
  originals::change(range.wholePages(), protection);
  update(range, [&](Span& span) {
    if (span.owners) span.original = span.current = protection;
  });
}

void hold(Range range, Hold hold) {
  sharedHolds += hold == kShared;
  update(range, [&](Span& span) {
    span.holds[hold]++;
    if (hold <= kNoWrites && span.givenUp == kForNow) span.givenUp = kNot;
  });
}

void release(Range range, Hold hold) {
  sharedHolds -= hold == kShared;
  update(range, [&](Span& span) { span.holds[hold]--; });
}

void HoldList::add(Range range, Hold hold) {
  pages::hold(range, hold);
  first = new (takeBlock(sizeof(Link))) Link{range, hold, first};
}

void HoldList::releaseAll() {
  while (Link* const link = first) {
    first = link->next;
    release(link->range, link->hold);
    giveBlockBack(link, sizeof(Link));
  }
}

void letSharedPagesBe(bool isOpen) {
  sharedOpeners += isOpen ? 1 : -1;
  applyToAll();
}

bool areAnyShared() { return sharedHolds > 0; }

void giveUp(uint64_t address, bool isForGood) {
  update(Range::pageOf(address), [&](Span& span) {
    if (span.owners) span.givenUp = std::max(span.givenUp, isForGood ? kForGood : kForNow);
  });
}

void giveUpAll() {
  isAllGivenUp = true;
  applyToAll();
}

State stateAt(uint64_t address, bool isWrite) {
  const Span& span = spanBefore(spans->upper_bound(address));
  const int needed = isWrite ? PROT_WRITE : PROT_READ;
  return {(span.original & needed) != 0, (span.current & needed) != 0, span.holds[kShared] > 0};
}

bool isAnyAdopted(Range range) {
  auto at = spans->upper_bound(range.start);
  if (spanBefore(at).owners) return true;
  for (; at != spans->end() && at->first < range.end; ++at)
    if (at->second.owners) return true;
  return false;
}

uint64_t changeCount() { return changes; }

bool openWithoutLock(Range range) {
  if (originals::restore(range, false).isEmpty()) return false;
  return needsRepair = true;
}

void repair() {
  if (!needsRepair.load(std::memory_order_relaxed)) return;
  needsRepair = false;
  for (auto& [start, span] : *spans)
    if (span.owners) span.current = -1;
  applyToAll();
}

}  // namespace recorder::watch::pages
