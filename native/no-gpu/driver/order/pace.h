// Work ends at once here, and takes time on a GPU. If every query said "done", a program that ignores the answer would
// seem to have waited. So the first query of new work says "not ready", unless the host has waited or slept since.
#pragma once

#include <cstdint>

namespace nogpu::pace {

// A steady clock.
uint64_t nanosNow();

// Gives the turn of work that is queued now.
uint64_t nextTurn();
uint64_t lastTurn();
// The host may now know that any work has ended.
void noteWait();
// It is true at most once for a turn.
bool seemsBusy(uint64_t turn);

}  // namespace nogpu::pace
