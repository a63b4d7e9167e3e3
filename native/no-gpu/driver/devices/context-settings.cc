// Getting and setting a context's flags, limits and peers.
#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "../order/streams.h"

namespace nogpu {
namespace {

// Indexed by CUlimit. The fourth, the device runtime's sync depth, does not exist on compute capability 9.0.
constexpr size_t kDefaultLimits[] = {1024, 8650752, 8 << 20, 0, 2048, 64, 0};
constexpr int kSyncDepthLimit = 3;

void checkLimit(int limit) {
  require(limit >= 0 && limit < static_cast<int>(std::size(kDefaultLimits)));
  require(limit != kSyncDepthLimit, kUnsupportedLimit);
}

}  // namespace

DRIVER_CALL(cuCtxGetId, Handle handle, uint64_t* id) { given(id) = contextOrCurrent(handle).id; }

DRIVER_CALL(cuCtxGetFlags, unsigned* flags) {
  constexpr unsigned kMapsHostMemory = 8;
  given(flags) = currentContext().flags | (currentContext().isPrimary ? kMapsHostMemory : 0);
}

DRIVER_CALL(cuCtxSetFlags, unsigned flags) {
  checkContextFlags(flags);
  currentContext().flags = flags;
}

DRIVER_CALL(cuCtxGetApiVersion, Handle handle, unsigned* version) {
  contextOrCurrent(handle);
  given(version) = 3020;
}

DRIVER_CALL(cuCtxGetStreamPriorityRange, int* least, int* greatest) {
  currentContext();
  storeIfAsked(least, 0);
  storeIfAsked(greatest, kGreatestPriority);
}

DRIVER_CALL(cuCtxGetLimit, size_t* value, int limit) {
  checkLimit(limit);
  given(value) = currentContext().limits.try_emplace(limit, kDefaultLimits[limit]).first->second;
}

DRIVER_CALL(cuCtxSetLimit, int limit, size_t value) {
  refuseIfUnsafe();
  checkLimit(limit);
  currentContext().limits[limit] = value;
}

DRIVER_CALL(cuCtxGetCacheConfig, int* config) { given(config) = currentContext().cacheConfig; }
DRIVER_CALL(cuCtxGetSharedMemConfig, int* config) { given(config) = currentContext().sharedConfig; }

DRIVER_CALL(cuCtxSetCacheConfig, int config) {
  refuseIfUnsafe();
  require(config >= 0 && config <= 3);
  currentContext().cacheConfig = config;
}

// It changes nothing, since these GPUs' banks of shared memory have a fixed width.
DRIVER_CALL(cuCtxSetSharedMemConfig, int config) {
  refuseIfUnsafe();
  currentContext();
  require(config >= 0 && config <= 2);
}

DRIVER_CALL(cuCtxResetPersistingL2Cache, void) { currentContext(); }

DRIVER_CALL(cuCtxEnablePeerAccess, Handle handle, unsigned flags) {
  Context &context = currentContext(), &peer = contextAt(handle);
  require(flags == 0);
  require(peer.device != context.device, kPeerAccessUnsupported);
  require(context.peers.insert(&peer).second, kPeerAccessAlreadyEnabled);
}

DRIVER_CALL(cuCtxDisablePeerAccess, Handle handle) {
  refuseIfUnsafe();
  require(currentContext().peers.erase(&contextAt(handle)), kPeerAccessNotEnabled);
}

}  // namespace nogpu
