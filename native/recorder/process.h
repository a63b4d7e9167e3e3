// What the recorder does for a process, whether the real driver has loaded it or the stand-in has.
#pragma once

#include <string>

#include "nvidia/structs.h"

namespace recorder {

// Opens the logs, and starts the parts that need no GPU. Gives what went wrong, or nothing.
std::string startLogging();

void onContextEnding(Handle context);
// This is the driver's own memory, such as the heap of device code, and the variables that are declared __managed__.
void onDriverMemory(Handle context, uint64_t address, uint64_t bytes, bool isManaged, bool isMade);

}  // namespace recorder
