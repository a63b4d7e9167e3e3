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
  // False once it is destroyed, and for a primary context that is not retained.
  bool isActive = false;
  // How many times a primary context is retained.
  int users = 0;
  // New each time that it becomes active.
  uint64_t id = 0;
  std::shared_ptr<Stream> legacy;
  // It runs the context's host functions.
  HostThread* hostThread = nullptr;
  // The contexts whose memory it may access.
  std::set<Context*> peers;
  std::map<int, size_t> limits;
  int cacheConfig = 0, sharedConfig = 1;
};

// A Context is never deleted, so a plain pointer to it stays valid. These three refuse a context that is not active.
Context& currentContext();
Context& contextAt(Handle handle);
// The current one, if `handle` is 0.
Context& contextOrCurrent(Handle handle);

// Gives 0 if there is no current context. It needs no lock.
Handle currentContextHandle();

void checkContextFlags(unsigned flags);

// Runs `hook` whenever a context ends, after its work is done. It returns true so that a static initializer can call
// it.
bool whenContextEnds(void (*hook)(Context&));

}  // namespace nogpu
