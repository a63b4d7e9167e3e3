// NVIDIA's sanitizer library waits for the whole context when a module that was ever patched is unloaded. That
// invalidates every open capture, even another thread's, which a plain unload would not affect. So while a capture is
// open, the program's call unloads a decoy and gets the driver's real result. Its own code is unloaded later.
#pragma once

#include "call.h"

namespace recorder::unloads {

// Waits for unloads in progress. Call it after counting a capture as open, and before the capture begins.
void awaitThoseUnderWay();
// Does the unloads that were put off. They wait for the context, so call it just after the program has waited too.
void catchUp(Handle context);
void forgetContext(Handle context);

}  // namespace recorder::unloads
