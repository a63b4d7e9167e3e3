#pragma once

#include <map>
#include <set>

#include "devices.h"

namespace nogpu {

struct Stream;
struct HostThread;

struct Context {
  Handle handle;
  Device* device;
  unsigned flags = 0;
  bool isPrimary = false;
  // False once it is destroyed, and for a primary one that is not retained.
  bool isActive = false;
  // A primary one's count of retains.
  int users = 0;
  // New each time that it becomes active.
  uint64_t id = 0;
  std::shared_ptr<Stream> legacy;
  // It runs the context's host functions.
  HostThread* hostThread = nullptr;
  // Those whose memory it may touch.
  std::set<Context*> peers;
  std::map<int, size_t> limits;
  int cacheConfig = 0, sharedConfig = 1;
};

// A Context is never deleted, so a plain pointer to one stays good. These refuse one that is not active.
Context& currentContext();
Context& contextAt(Handle handle);
// The current one, if `handle` is 0.
Context& contextOrCurrent(Handle handle);

// Or 0. It needs no lock.
Handle currentContextHandle();

void checkContextFlags(unsigned flags);

// `hook` runs whenever a context ends, after its work has. Call it from a static initializer; it gives true.
bool whenContextEnds(void (*hook)(Context&));

}  // namespace nogpu
