#include "pace.h"

#include <chrono>

namespace nogpu::pace {
namespace {

constexpr uint64_t kBusyNanos = 10'000'000;

// Both are turns.
uint64_t newest = 0, knownToHaveEnded = 0;

}  // namespace

uint64_t nanosNow() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

uint64_t nextTurn() { return newest = nanosNow(); }

uint64_t lastTurn() { return newest; }

void noteWait() { knownToHaveEnded = newest; }

bool seemsBusy(uint64_t turn) {
  if (turn <= knownToHaveEnded) return false;
  knownToHaveEnded = turn;
  return nanosNow() < turn + kBusyNanos;
}

}  // namespace nogpu::pace
