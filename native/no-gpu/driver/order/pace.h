// Work ends at once here, but takes time on a GPU. If every query said "done", a program that ignores the answer would
// seem to have waited. So the first query of new work says "not ready", unless the host has waited or slept since. A
// _turn_ is the time at which work was queued.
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
// Whether a query should say "not ready". It is true at most once for each turn.
bool seemsBusy(uint64_t turn);

}  // namespace nogpu::pace
