// The exported symbols. Each jumps to the body that DRIVER_CALL registered for it.
#pragma once

#include "symbols.h"

namespace nogpu {

// A symbol and its per-thread variant have consecutive numbers.
constexpr size_t numberOf(Symbol symbol, bool isPerThread) { return 2 * static_cast<size_t>(symbol) + isPerThread; }

void* exportedFunction(Symbol symbol, bool isPerThread);

}  // namespace nogpu
