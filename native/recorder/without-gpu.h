// What the recorder offers the stand-in for the driver, in place of NVIDIA's sanitizer library.
#pragma once

#include <vector>

#include "access.h"
#include "nvidia/sanitizer.h"

namespace recorder {

// Only `onCall` calls back into the stand-in, so the others may be called under its lock.
struct Listener {
  // On the way into a function, and out of it. Gives whether later calls of it matter.
  bool (*onCall)(uint32_t id, const sanitizer::CallData& data);
  // From inside a call, for each kernel that it would start. `node` is 0 outside a graph. Each access runs from an
  // address that the kernel uses to the end of the memory there.
  void (*onKernel)(Handle node, Handle function, const std::vector<Access>& accesses);
  // A kernel is given an address inside an allocation.
  void (*onInnerPointer)();
  void (*onContextEnding)(Handle context);
  // A module's `__managed__` variables have come or gone.
  void (*onManagedVariables)(Handle context, uint64_t address, uint64_t bytes, bool isMade);
  // For src/recorder/translate/entries/without-gpu.ts, which has the actions.
  void (*onNotice)(const char* action, const char* text);
  // Around what one of the stand-in's own threads does to the program's memory.
  void (*enterDriver)();
  void (*leaveDriver)();
};

// The recorder exports this. It gives null if it could not start.
using StartWithoutGpu = const Listener* (*)();
constexpr char kStartWithoutGpu[] = "memtwinStartWithoutGpu";

}  // namespace recorder
