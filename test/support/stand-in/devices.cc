#include <cstdio>
#include <cstring>

#include "state.h"

using namespace cu;
using namespace standin;

namespace {

thread_local Context current = nullptr;

Context makeContext(Device device) {
  auto* const context = new ContextObject();
  context->device = device;
  context->legacy = makeStream(context, false);
  state().contexts.insert(context);
  return context;
}

// Unlike the driver, this does not free what is left in the context, so that a leak stays visible in the counts.
void dropContext(Context context) {
  if (!state().contexts.erase(context)) die("a context was destroyed twice");
  for (Context other : state().contexts) other->peers.erase(context);
  dropStream(context->legacy);
  delete context;
}

int defaultAttribute(int attribute) {
  static const std::map<std::string, int> kValues = {
      {"computeMajor", 9}, {"managed", 1}, {"concurrentManaged", 1}, {"memoryPools", 1}, {"virtualMemory", 1},
      {"maxSharedBytes", kMostSharedBytes}};
#define X(name, official, value) \
  if (attribute == value) return kValues.count(#name) ? kValues.at(#name) : 0;
  MEMTWIN_DEVICE_ATTRIBUTES(X)
#undef X
  return -1;
}

}  // namespace

Context standin::currentContext() {
  if (!state().contexts.count(current)) throw INVALID_CONTEXT;
  return current;
}

DRIVER_CALL(cuInit, , (unsigned), {
  if (state().settings.devices == 0) throw NO_DEVICE;
})
DRIVER_CALL(cuDriverGetVersion, , (int* version), { *version = state().settings.version; })
DRIVER_CALL(cuDeviceGetCount, , (int* count), { *count = state().settings.devices; })
DRIVER_CALL(cuDeviceGet, , (Device* device, int ordinal), {
  if (ordinal >= state().settings.devices) throw INVALID_DEVICE;
  *device = ordinal;
})
DRIVER_CALL(cuDeviceGetName, , (char* name, int size, Device), { std::snprintf(name, size, "Stand-in (not a GPU)"); })
DRIVER_CALL(cuDeviceTotalMem, _v2, (size_t* bytes, Device), { *bytes = state().settings.capacity; })
DRIVER_CALL(cuDeviceGetAttribute, , (int* value, int attribute, Device), {
  const auto& set = state().settings.attributes;
  *value = set.count(attribute) ? set.at(attribute) : defaultAttribute(attribute);
  if (*value < 0) throw INVALID_VALUE;
})
DRIVER_CALL(cuDeviceGraphMemTrim, , (Device), {})

DRIVER_CALL(cuDevicePrimaryCtxRetain, , (Context* context, Device device), {
  Context& primary = state().primaries[device];
  if (primary) primary->retains++;
  else primary = makeContext(device);
  *context = primary;
})
DRIVER_CALL(cuDevicePrimaryCtxRelease, _v2, (Device device), {
  Context& primary = state().primaries[device];
  if (!primary) die("the primary context was released too often");
  if (--primary->retains > 0) return;
  dropContext(primary);
  primary = nullptr;
})
DRIVER_CALL(cuCtxCreate, _v2, (Context* context, unsigned, Device device), { current = *context = makeContext(device); })
DRIVER_CALL(cuCtxDestroy, _v2, (Context context), { dropContext(context); })
DRIVER_CALL(cuCtxSetCurrent, , (Context context), {
  if (!state().contexts.count(context)) die("a dead context was made current");
  current = context;
})

DRIVER_CALL(cuDeviceCanAccessPeer, , (int* can, Device device, Device owner), { *can = device != owner; })
DRIVER_CALL(cuCtxEnablePeerAccess, , (Context owner, unsigned), {
  if (owner->device == currentContext()->device) throw PEER_ACCESS_UNSUPPORTED;
  if (!current->peers.insert(owner).second) throw PEER_ACCESS_ALREADY_ENABLED;
})
DRIVER_CALL(cuCtxDisablePeerAccess, , (Context owner), {
  if (!currentContext()->peers.erase(owner)) throw PEER_ACCESS_NOT_ENABLED;
})
// A pool's handle is its device, counted from 1.
DRIVER_CALL(cuDeviceGetDefaultMemPool, , (Pool* pool, Device device), {
  *pool = reinterpret_cast<Pool>(intptr_t{device} + 1);
})
DRIVER_CALL(cuMemPoolSetAccess, , (Pool pool, const Access* access, size_t), {
  const std::pair<Device, Device> pair{access->location.device, reinterpret_cast<intptr_t>(pool) - 1};
  if (pair.first == pair.second) throw INVALID_DEVICE;
  if (access->flags == kAccessNone) state().poolAccess.erase(pair);
  else state().poolAccess.insert(pair);
})
