// What the stand-in tells the recorder, beyond the calls themselves. With no recorder, each does nothing.
#pragma once

#include "../../../recorder/without-gpu.h"

namespace nogpu {

extern const recorder::Listener* listener;

// Loads the recorder that MEMTWIN_RECORDER names, if it is set.
void startRecording();

// The report warns of it. `what` is the part of the call that is not supported, or null for all of it.
void noteUnsupported(const char* call, const char* what);

}  // namespace nogpu
