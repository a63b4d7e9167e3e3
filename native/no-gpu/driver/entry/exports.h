// The exported symbols. Each is a jump to the body that was offered for it.
#pragma once

#include "symbols.h"

namespace nogpu {

// A symbol and its per-thread twin have neighbouring numbers.
constexpr size_t numberOf(Symbol symbol, bool isPerThread) { return 2 * static_cast<size_t>(symbol) + isPerThread; }

void* exportedFunction(Symbol symbol, bool isPerThread);

}  // namespace nogpu
