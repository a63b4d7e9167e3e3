// How contexts begin, become current, and end.
#include "contexts.h"

#include "../entry/entry.h"
#include "../entry/recording.h"
#include "../graphs/capture.h"
#include "../memory/allocations.h"
#include "../memory/pools.h"

namespace nogpu {
namespace {

auto& contexts = lasting<Handles<Context>>();
Context* primaries[kMostDevices];

// A thread's stack of contexts. It has no destructor, since those of other thread-local objects may still call CUDA.
struct Level {
  Context* context;
  Level* below;
};
thread_local Level top;

std::vector<void (*)(Context&)>& endHooks() {
  static auto& hooks = lasting<std::vector<void (*)(Context&)>>();
  return hooks;
}

void push(Context& context) { top = {&context, top.context ? new Level(top) : nullptr}; }

void pop() {
  const std::unique_ptr<Level> below(top.below);
  top = below ? *below : Level{};
}

Context& newContext(Device& device, bool isPrimary) {
  Context& context = *contexts.add();
  context.device = &device;
  context.isPrimary = isPrimary;
  return context;
}

Context& primaryOf(int ordinal) {
  Device& device = deviceAt(ordinal);
  return *(primaries[ordinal] ? primaries[ordinal] : primaries[ordinal] = &newContext(device, true));
}

void activate(Context& context) {
  static uint64_t lastId = 0;
  context.isActive = true;
  context.id = ++lastId;
  context.legacy = newStream(context, abi::kLegacyStream);
}

void end(Context& context) {
  if (context.isActive) waitFor(endOf(context));
  // Another thread may have ended it meanwhile.
  if (!std::exchange(context.isActive, false)) return;
  listener->onContextEnding(context.handle);
  for (const auto hook : endHooks()) hook(context);
  releaseAllOf(context);
  for (const auto& [handle, other] : contexts.all()) other->peers.erase(&context);
  context.peers.clear();
  context.limits.clear();
}

void create(Handle* handle, unsigned flags, int ordinal) {
  require(handle);
  checkContextFlags(flags);
  Context& context = newContext(deviceAt(ordinal), false);
  context.flags = flags;
  activate(context);
  push(context);
  *handle = context.handle;
}

void destroy(Handle handle) {
  require(handle);
  Context& context = contextAt(handle);
  require(!context.isPrimary, kInvalidContext);
  end(context);
  if (top.context == &context) pop();
}

void pushCurrent(Handle handle) {
  require(handle);
  push(*contexts.at(handle, kInvalidContext));
}

void popCurrent(Handle* handle) {
  require(top.context, kInvalidContext);
  storeIfAsked(handle, top.context->handle);
  pop();
}

void resetPrimary(int ordinal) {
  end(primaryOf(ordinal));
  primaryOf(ordinal).flags = 0;
}

void releasePrimary(int ordinal) {
  Context& context = primaryOf(ordinal);
  require(context.users > 0, kInvalidContext);
  if (--context.users == 0) resetPrimary(ordinal);
}

// A primary context keeps its device when it ends.
void getDevice(int* ordinal, Handle handle) {
  refuseInHostFunction();
  const Context& context = *contexts.at(handle ? handle : currentContextHandle(), kInvalidContext);
  require(context.isActive || context.isPrimary, kContextIsDestroyed);
  given(ordinal) = context.device->ordinal;
}

void setPrimaryFlags(int ordinal, unsigned flags) {
  checkContextFlags(flags);
  primaryOf(ordinal).flags = flags;
}

void synchronize(Handle handle) {
  Context& context = contextOrCurrent(handle);
  checkWaitFor(context);
  waitFor(endOf(context));
  trimPoolsToThresholds();
}

}  // namespace

Context& currentContext() {
  refuseInHostFunction();
  require(top.context, kInvalidContext);
  require(top.context->isActive, kContextIsDestroyed);
  return *top.context;
}

Context& contextAt(Handle handle) {
  Context& context = *contexts.at(handle, kInvalidContext);
  require(context.isActive, kContextIsDestroyed);
  return context;
}

Context& contextOrCurrent(Handle handle) { return handle ? contextAt(handle) : currentContext(); }

Handle currentContextHandle() { return top.context ? top.context->handle : 0; }

bool whenContextEnds(void (*hook)(Context&)) { return endHooks().push_back(hook), true; }

void checkContextFlags(unsigned flags) {
  // The lowest three bits are the scheduling modes, of which at most one may be set.
  require(flags <= 0xff && __builtin_popcount(flags & 7) <= 1);
}

DRIVER_CALL_IS(cuCtxCreate_v2, create);

DRIVER_CALL(cuCtxCreate_v3, Handle* handle, void*, int affinities, unsigned flags, int ordinal) {
  if (affinities > 0) refuseAsUnsupported("an execution affinity");
  create(handle, flags, ordinal);
}

struct ContextOptions {
  void* affinities;
  int affinityCount;
  void* graphics;
};

DRIVER_CALL(cuCtxCreate_v4, Handle* handle, const ContextOptions* options, unsigned flags, int ordinal) {
  if (options && options->affinityCount > 0) refuseAsUnsupported("an execution affinity");
  if (options && options->graphics) refuseAsUnsupported("a graphics client");
  create(handle, flags, ordinal);
}

DRIVER_CALL_IS(cuCtxDestroy, destroy);
DRIVER_CALL_IS(cuCtxDestroy_v2, destroy);
DRIVER_CALL_IS(cuCtxDetach, destroy);
DRIVER_CALL_IS(cuCtxPushCurrent, pushCurrent);
DRIVER_CALL_IS(cuCtxPushCurrent_v2, pushCurrent);
DRIVER_CALL_IS(cuCtxPopCurrent, popCurrent);
DRIVER_CALL_IS(cuCtxPopCurrent_v2, popCurrent);

DRIVER_CALL(cuCtxSetCurrent, Handle handle) {
  refuseInHostFunction();
  if (!handle) return pop();
  top.context = contexts.at(handle, kInvalidContext).get();
}

DRIVER_CALL(cuCtxGetCurrent, Handle* handle) {
  refuseInHostFunction();
  given(handle) = currentContextHandle();
}

DRIVER_CALL(cuCtxGetDevice, int* ordinal) { getDevice(ordinal, 0); }
DRIVER_CALL_IS(cuCtxGetDevice_v2, getDevice);

DRIVER_CALL(cuCtxSynchronize, void) { synchronize(0); }
DRIVER_CALL_IS(cuCtxSynchronize_v2, synchronize);

DRIVER_CALL(cuDevicePrimaryCtxRetain, Handle* handle, int ordinal) {
  Context& context = primaryOf(ordinal);
  given(handle) = context.handle;
  context.users++;
  if (!context.isActive) activate(context);
}

DRIVER_CALL_IS(cuDevicePrimaryCtxRelease, releasePrimary);
DRIVER_CALL_IS(cuDevicePrimaryCtxRelease_v2, releasePrimary);
DRIVER_CALL_IS(cuDevicePrimaryCtxReset, resetPrimary);
DRIVER_CALL_IS(cuDevicePrimaryCtxReset_v2, resetPrimary);
DRIVER_CALL_IS(cuDevicePrimaryCtxSetFlags, setPrimaryFlags);
DRIVER_CALL_IS(cuDevicePrimaryCtxSetFlags_v2, setPrimaryFlags);

DRIVER_CALL(cuDevicePrimaryCtxGetState, int ordinal, unsigned* flags, int* isActive) {
  given(flags) = primaryOf(ordinal).flags;
  given(isActive) = primaryOf(ordinal).isActive;
}

}  // namespace nogpu
