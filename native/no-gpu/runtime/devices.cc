// Queries and settings of a device and its peers.
#include "entry.h"

namespace cudart {

FORWARD(DEVICE_CALL, cudaDeviceGetAttribute, cuDeviceGetAttribute, 3)
FORWARD(DEVICE_CALL, cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, 2)
FORWARD(DEVICE_CALL, cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, 3)
FORWARD(DEVICE_CALL, cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute, 4)
FORWARD(DEVICE_CALL, cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, 3)
FORWARD(RUNTIME_CALL, cudaDeviceGetLimit, cuCtxGetLimit, 2)
FORWARD(RUNTIME_CALL, cudaDeviceSetLimit, cuCtxSetLimit, 2)
FORWARD(RUNTIME_CALL, cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, 1)
FORWARD(RUNTIME_CALL, cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, 1)
FORWARD(RUNTIME_CALL, cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, 1)
FORWARD(RUNTIME_CALL, cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, 1)
FORWARD(RUNTIME_CALL, cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, 2)
FORWARD(RUNTIME_CALL, cudaDeviceFlushGPUDirectRDMAWrites, cuFlushGPUDirectRDMAWrites, 2)
FORWARD(RUNTIME_CALL, cudaDeviceSynchronize, cuCtxSynchronize, 0)
FORWARD(RUNTIME_CALL, cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, 0)
FORWARD(RUNTIME_CALL, cudaProfilerStart, cuProfilerStart, 0)
FORWARD(RUNTIME_CALL, cudaProfilerStop, cuProfilerStop, 0)

#if CUDA_MAJOR == 12
FORWARD(RUNTIME_CALL, cudaThreadGetLimit, cuCtxGetLimit, 2)
FORWARD(RUNTIME_CALL, cudaThreadSetLimit, cuCtxSetLimit, 2)
FORWARD(RUNTIME_CALL, cudaThreadGetCacheConfig, cuCtxGetCacheConfig, 1)
FORWARD(RUNTIME_CALL, cudaThreadSetCacheConfig, cuCtxSetCacheConfig, 1)
FORWARD(RUNTIME_CALL, cudaThreadSynchronize, cuCtxSynchronize, 0)
// Every device has had doubles for a long time, so there is nothing to convert.
LONE_CALL(cudaSetDoubleForDevice, double*) { return kSuccess; }
LONE_CALL(cudaSetDoubleForHost, double*) { return kSuccess; }
#else
FORWARD(DEVICE_CALL, cudaDeviceGetHostAtomicCapabilities, cuDeviceGetHostAtomicCapabilities, 4)
FORWARD(DEVICE_CALL, cudaDeviceGetP2PAtomicCapabilities, cuDeviceGetP2PAtomicCapabilities, 5)
#endif

// The devices are all alike.
DEVICE_CALL(cudaChooseDevice, int* device, const void* wishes) {
  if (!device || !wishes) return kInvalidValue;
  *device = 0;
  return kSuccess;
}

RUNTIME_CALL(cudaDeviceEnablePeerAccess, int peer, unsigned flags) {
  Handle context;
  TRY(primaryContext(peer, context));
  return DRIVER(cuCtxEnablePeerAccess, context, flags);
}

RUNTIME_CALL(cudaDeviceDisablePeerAccess, int peer) {
  Handle context;
  TRY(primaryContext(peer, context));
  return DRIVER(cuCtxDisablePeerAccess, context);
}

}  // namespace cudart
