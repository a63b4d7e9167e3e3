// What the stand-in tells the recorder, beyond the calls themselves. With no recorder, each does nothing.
#pragma once

#include "../../../recorder/without-gpu.h"

namespace nogpu {

extern const recorder::Listener* listener;

// Loads the recorder that MEMTWIN_RECORDER names, if it is set.
void startRecording();

}  // namespace nogpu
