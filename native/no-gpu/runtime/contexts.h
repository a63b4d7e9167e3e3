// The runtime works in the thread's current context. If there is none, it makes a device's primary context current.
#pragma once

#include "status.h"

namespace cudart {

Status initialize();
Status useContext();

// These need `initialize` first.
Status checkDevice(int device);
Status currentDevice(int& device);
Status primaryContext(int device, Handle& context);

// Null if there is none.
Handle currentContext();

}  // namespace cudart
