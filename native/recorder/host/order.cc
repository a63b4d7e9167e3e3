#include "order.h"

#include <algorithm>

namespace recorder::watch::order {
namespace {

constexpr size_t kMostQueues = 4096, kMostEvents = 16384, kMostInClock = 64;

// A queue has one of these only while it has pending work.
struct Progress {
  uint64_t finished, last;
  Clock awaited;
};

Lasting<OwnMap<Queue, Progress>> queues;
Lasting<OwnMap<uint64_t, Clock>> events;
uint64_t turns;
// Work up to this turn has been forgotten, and always counts as pending.
uint64_t forgottenUpTo;

Progress& progressOf(Queue queue) {
  if (const auto found = queues->find(queue); found != queues->end()) return found->second;
  if (queues->size() == kMostQueues) {
    queues->clear();
    forgottenUpTo = turns;
  }
  return (*queues)[queue] = {turns, turns, {}};
}

void dropFinished(Clock& clock) {
  clock.erase(std::remove_if(clock.begin(), clock.end(), [](Work work) { return !isPending(work); }), clock.end());
}

void join(Clock& clock, Work work) {
  const auto same = std::find_if(clock.begin(), clock.end(), [&](Work other) { return other.queue == work.queue; });
  if (same != clock.end()) {
    same->turn = std::max(same->turn, work.turn);
    return;
  }
  if (clock.size() == kMostInClock) clock.erase(clock.begin());
  clock.push_back(work);
}

Clock upTo(Work work) {
  const auto found = queues->find(work.queue);
  Clock clock = found == queues->end() ? Clock() : found->second.awaited;
  join(clock, work);
  return clock;
}

}  // namespace

Work next(Queue queue) {
  Progress& progress = progressOf(queue);
  return {queue, progress.last = ++turns};
}

uint64_t lastTurn() { return turns; }

bool isPending(Work work) {
  if (work.turn <= forgottenUpTo) return true;
  const auto found = queues->find(work.queue);
  return found != queues->end() && work.turn > found->second.finished;
}

Clock before(Work work) { return upTo({work.queue, work.turn - 1}); }
Clock endOf(Queue queue) { return upTo({queue, turns}); }

Clock atEvent(uint64_t event) {
  const auto found = events->find(event);
  return found == events->end() ? Clock() : found->second;
}

void record(uint64_t event, Queue queue) {
  if (events->size() == kMostEvents && !events->count(event)) events->erase(events->begin());
  (*events)[event] = endOf(queue);
}

void addWait(Queue queue, uint64_t event) {
  Clock added = atEvent(event);
  dropFinished(added);
  if (added.empty()) return;
  Progress& progress = progressOf(queue);
  // The wait takes a turn, so that the queue is not taken for idle until the host has waited past it.
  progress.last = ++turns;
  dropFinished(progress.awaited);
  for (const Work work : added) join(progress.awaited, work);
}

void forget(uint64_t event) { events->erase(event); }

void finish(Work work) {
  const auto found = queues->find(work.queue);
  if (found == queues->end()) return;
  Progress& progress = found->second;
  progress.finished = std::max(progress.finished, work.turn);
  if (progress.finished >= progress.last) queues->erase(found);
}

}  // namespace recorder::watch::order
