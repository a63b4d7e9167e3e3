// Stream memory operations: writes of a value, and waits for one.
#pragma once

#include "tasks.h"

namespace nogpu {

// Refuses what the driver refuses at the call.
void check(const abi::ValueStep& step);
Job jobOf(const abi::ValueStep& step);

}  // namespace nogpu
