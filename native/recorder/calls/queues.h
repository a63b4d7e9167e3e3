// Tells the watch on host memory what is queued on each stream, and what the host has waited for.
#pragma once

#include <optional>

#include "call.h"

namespace recorder {

// The legacy and per-thread streams have the same handle in every context and thread, so this tells them apart.
watch::Queue queueOf(Handle context, Handle stream);
inline watch::Queue queueOf(const Call& call) { return queueOf(call.context, call.stream); }

// Hands over the effects of a call that has logged its work. A call that failed has queued nothing.
std::optional<watch::Work> queueWork(Call& call);

void noteStream(Handle stream, bool isBlocking);
void forgetStream(Handle stream);
void noteWaitForStream(const Call& call);
void noteWaitForContext(Handle context);

}  // namespace recorder
