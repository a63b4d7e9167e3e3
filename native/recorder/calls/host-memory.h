// Keeps pinned, registered and managed memory in the watch (host/watch.h) for as long as the driver has it.
#pragma once

#include "call.h"

namespace recorder {

void addHostMemory(Handle context, uint64_t address, uint64_t bytes, watch::Memory kind);

// Call these around a free. The watch must end before the driver frees the memory, and resumes if the driver refuses.
void beginFreeOfHostMemory(uint64_t address);
void endFreeOfHostMemory(uint64_t address, int status);

// Host memory ends with its context, and anything may then reuse its addresses.
void forgetHostMemoryOf(Handle context);

}  // namespace recorder
