// One call of the driver, and the tables that say how each function is logged.
#pragma once

#include <cstring>
#include <vector>

#include "../kernels/meter.h"
#include "../log/log.h"

namespace recorder {

struct Callback;
class DriverFunction;

// What a piece of work may do to memory that the host can see.
struct Effects {
  struct Rows {
    bool isWrite;
    uint64_t address, bytes, rows, pitch;
  };
  std::vector<Rows> rows;
  std::vector<uint64_t> pointers;
  std::vector<Callback*> callbacks;
  bool hasKernel = false;

  void add(const Effects& others);
};

struct Call {
  DriverFunction* function = nullptr;
  char* arguments = nullptr;
  Handle context = 0;
  int status = 0;
  // Work is logged with one of these two: the stream that it was queued on, or the graph's node that it is.
  Handle stream = 0, node = 0;
  // The node is being listed as its graph is instantiated, so this call's place is not where it was made.
  bool isListing = false;
  // The instantiated graph whose node this call changes.
  Handle instance = 0;
  // The host function that the handler's `before` has wrapped.
  Callback* callback = nullptr;
  // The module or library that the program asked to unload, if a decoy was unloaded instead. See unloads.h.
  Handle spared = 0;
  Effects effects;
  // True for launches. Other calls may start the driver's own kernels, as some fills do, and those are not measured.
  bool startsProgramsKernels = false;
  meter::Launch launch;
  // A hash of the kernel, its grid and its place.
  uint64_t signature = 0;
  mutable uint32_t knownPlace = 0;

  // Arguments lie as in a struct. A slot is 8 bytes, so two 32-bit neighbours share one.
  template <class Value = uint64_t>
  Value& at(size_t slot) const {
    return *reinterpret_cast<Value*>(arguments + slot * 8);
  }
  // What the call stored through the pointer in this slot.
  uint64_t result(size_t slot) const { return status || !at(slot) ? 0 : *at<uint64_t*>(slot); }
  // Stream 0 is the legacy or the per-thread one, as the function's name says.
  Handle resolved(Handle given) const;
  Handle streamAt(size_t slot) const { return resolved(at(slot)); }

  uint32_t place() const;

  // `layout` is a literal, "action field field …". Each entry also has thread, place, context, status, stream and node.
  void log(const char* layout, std::initializer_list<uint64_t> fields = {}, Numbers tail = {}) const;
};

struct Handler {
  // The functions that it handles, separated by spaces, and without the endings _ptsz and _ptds.
  const char* names;
  void (*after)(Call&);
  void (*before)(Call&) = nullptr;
};
using Handlers = std::vector<Handler>;

Handlers memoryHandlers();
Handlers transferHandlers();
Handlers orderHandlers();
Handlers launchHandlers();
Handlers graphHandlers();
Handlers unloadHandlers();

// The sanitizer's callback on the way into a function, and out of it. Gives whether later calls of it matter.
bool onDriverCall(uint32_t id, const sanitizer::CallData& data);

// The call that this thread is in, if it is one that is logged.
Call* currentCall();
// Whether this thread is in one of the program's calls that make or free memory.
bool isInMemoryCall();
// Whether this thread is in a call that the recorder makes itself.
bool isInOwnCall();

}  // namespace recorder
