// Tracks which modules are patched. A patched kernel may run ten times as long, so a costly module _rests_, unpatched,
// while no race can depend on it: all work goes to one stream, and its launches repeat earlier ones and name no host
// memory. Anything else wakes it before its next launch. The translator infers a resting launch's bytes.
#pragma once

#include "../host/watch.h"
#include "../nvidia/sanitizer.h"

namespace recorder::modules {

void add(const sanitizer::ModuleData& module);
void remove(Handle module);
void removeContext(Handle context);

enum class State { kUnpatched, kResting, kPatched };
State stateOf(Handle module);

// One launch of its kernels took this long on the GPU.
void noteCost(Handle module, uint64_t micros);
void noteWorkOn(watch::Queue queue);

// Around each launch. Launches with one signature are alike. `namesHostMemory` is asked only while one rests.
void beginLaunch(Handle function, uint64_t signature, const std::function<bool()>& namesHostMemory);
void endLaunch();

// Call before queuing anything that may wait for the host. Waking a module waits for the GPU, and could deadlock later.
void beforeWaitForHost();

// The host has just waited, so this is a cheap time to change code.
void letRest();
// A graph keeps the code that it was made with, so from the first one on no module rests.
void endResting();

// Says why kernels are not measured.
void logUnmeasured(const std::string& why);

}  // namespace recorder::modules
