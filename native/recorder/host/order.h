// Tracks which work the host has waited for. Its tables have limits, which is safe: forgetting an order only keeps a
// watch for longer. Call these under the lock.
#pragma once

#include "own-heap.h"
#include "watch.h"

namespace recorder::watch::order {

// A vector clock: for each of some queues, the last work that comes before a certain point.
using Clock = OwnVector<Work>;

// Turns rise through the whole process, from 1.
Work next(Queue queue);
uint64_t lastTurn();
bool isPending(Work work);

// All that comes before this work.
Clock before(Work work);
Clock endOf(Queue queue);
Clock atEvent(uint64_t event);

void record(uint64_t event, Queue queue);
void addWait(Queue queue, uint64_t event);
void forget(uint64_t event);

// The host has waited for this work, and so for the earlier work of its queue.
void finish(Work work);

}  // namespace recorder::watch::order
