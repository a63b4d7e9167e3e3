#pragma once

#include "footprint.h"

namespace recorder::watch {

// The footprint of the host function that this thread is running, or null.
Footprint* currentFootprint();

}  // namespace recorder::watch
