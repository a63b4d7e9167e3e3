// The runtime's errors, devices and contexts.
#include "runtime.h"

// Their header is a package of its own on conda-forge.
extern "C" cudaError_t cudaProfilerStart(), cudaProfilerStop();

static bool isPrimaryActive() {
  unsigned flags;
  int active = 0;
  cuDevicePrimaryCtxGetState(0, &flags, &active);
  return active;
}

static CUcontext current() {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  return context;
}

SECTION(last_error) {
  SAY(cudaGetLastError());
  SAY(cudaSetDevice(kAbsentDevice));
  SAY(cudaFree(nullptr));
  SAY(cudaPeekAtLastError());
  std::thread([] { SAY(cudaGetLastError()); }).join();
  SAY(cudaMalloc(nullptr, 1));
  SAY(cudaGetLastError());
  SAY(cudaGetLastError());
  const auto stream = runtimeStream();
  Gate gate(stream);
  SAY(cudaStreamQuery(stream));
  SAY(cudaGetLastError());
  for (int code = 0; code < 10; code++) puts(cudaGetErrorName(static_cast<cudaError_t>(code)));
  for (int code : {11, 98, 201, 400, 600, 801, 900, 999, 1234}) puts(cudaGetErrorName(static_cast<cudaError_t>(code)));
}

SECTION(what_makes_a_context) {
  int value;
  unsigned flags;
  cudaDeviceProp properties;
  SAY(cudaGetDeviceCount(&value));
  SAY(cudaGetDevice(&value));
  SAY(value);
  SAY(cudaGetDeviceProperties(&properties, 0));
  SAY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  SAY(cudaDeviceReset());
  SAY(cudaGetDeviceFlags(&flags));
  SAY(flags);
  SAY(isPrimaryActive());
  SAY(cudaInitDevice(0, 0, 0));
  SAY(isPrimaryActive());
  SAY(current() != nullptr);
  SAY(cudaSetDevice(0));
  SAY(current() != nullptr);
  std::thread([&] {
    SAY(cudaGetDevice(&value));
    SAY(current() != nullptr);
    SAY(cudaFree(nullptr));
    SAY(current() != nullptr);
  }).join();
}

SECTION(mistakes_about_devices) {
  int value, first = 0, absent = kAbsentDevice;
  size_t limit;
  char name[32];
  cudaDeviceProp properties{};
  SAY(cudaGetDeviceCount(nullptr));
  SAY(cudaGetDevice(nullptr));
  SAY(cudaSetDevice(-1));
  SAY(cudaRuntimeGetVersion(nullptr));
  SAY(cudaDriverGetVersion(nullptr));
  SAY(cudaGetDeviceProperties(nullptr, 0));
  SAY(cudaGetDeviceProperties(&properties, absent));
  SAY(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, absent));
  SAY(cudaDeviceGetAttribute(nullptr, cudaDevAttrWarpSize, 0));
  SAY(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(255), 0));
  SAY(cudaDeviceGetPCIBusId(name, sizeof name, absent));
  SAY(cudaDeviceGetPCIBusId(name, sizeof name, 0));
  SAY(cudaDeviceGetByPCIBusId(&value, name));
  SAY(cudaChooseDevice(&value, &properties));
  SAY(cudaChooseDevice(&value, nullptr));
  SAY(cudaSetValidDevices(&absent, 1));
  SAY(cudaSetValidDevices(&first, -1));
  SAY(cudaSetValidDevices(nullptr, 1));
  SAY(cudaSetValidDevices(&first, 1));
  SAY(cudaInitDevice(absent, 0, 0));
  SAY(cudaInitDevice(0, 0, 2));
  SAY(cudaDeviceCanAccessPeer(&value, 0, 0));
  SAY(value);
  SAY(cudaDeviceCanAccessPeer(&value, 0, absent));
  SAY(cudaDeviceEnablePeerAccess(0, 0));
  SAY(cudaDeviceEnablePeerAccess(absent, 0));
  SAY(cudaDeviceDisablePeerAccess(0));
  SAY(cudaDeviceDisablePeerAccess(absent));
  SAY(cudaDeviceGetP2PAttribute(&value, cudaDevP2PAttrAccessSupported, 0, 0));
  SAY(cudaDeviceGetLimit(nullptr, cudaLimitStackSize));
  SAY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  SAY(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  SAY(limit);
  SAY(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  SAY(cudaDeviceGetStreamPriorityRange(nullptr, &value));
  SAY(cudaProfilerStart());
  SAY(cudaProfilerStop());
}

SECTION(device_flags) {
  unsigned flags;
  SAY(cudaSetDeviceFlags(3));
  SAY(cudaSetDeviceFlags(0x100));
  SAY(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
  SAY(isPrimaryActive());
  SAY(current() != nullptr);
  SAY(cudaGetDeviceFlags(&flags));
  SAY(flags);
  SAY(cudaFree(nullptr));
  SAY(cudaSetDeviceFlags(cudaDeviceScheduleYield));
  SAY(cudaGetDeviceFlags(&flags));
  SAY(flags);
  SAY(cudaGetDeviceFlags(nullptr));
}

#define SAME(field, attribute) SAY(static_cast<int>(properties.field) == attributeOf(CU_DEVICE_ATTRIBUTE_##attribute))

SECTION(properties) {
  struct {
    cudaDeviceProp properties;
    int after = 5;
  } both;
  const cudaDeviceProp& properties = both.properties;
  const auto attributeOf = [](CUdevice_attribute attribute) {
    int value;
    MUST(cuDeviceGetAttribute(&value, attribute, 0));
    return value;
  };
  size_t bytes;
  SAY(cudaGetDeviceProperties(&both.properties, 0));
  SAY(both.after);
  MUST(cuDeviceTotalMem(&bytes, 0));
  SAY(properties.totalGlobalMem == bytes);
  SAY(properties.warpSize);
  SAY(properties.sharedMemPerBlock);
  SAY(properties.totalConstMem);
  SAME(maxGridSize[2], MAX_GRID_DIM_Z);
  SAME(major, COMPUTE_CAPABILITY_MAJOR);
  SAME(multiProcessorCount, MULTIPROCESSOR_COUNT);
  SAME(canMapHostMemory, CAN_MAP_HOST_MEMORY);
  SAME(surfaceAlignment, SURFACE_ALIGNMENT);
  SAME(l2CacheSize, L2_CACHE_SIZE);
  SAME(maxThreadsPerMultiProcessor, MAX_THREADS_PER_MULTIPROCESSOR);
  SAME(regsPerMultiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR);
  SAME(concurrentManagedAccess, CONCURRENT_MANAGED_ACCESS);
  SAME(sharedMemPerBlockOptin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  SAME(reservedSharedMemPerBlock, RESERVED_SHARED_MEMORY_PER_BLOCK);
  SAME(memoryPoolsSupported, MEMORY_POOLS_SUPPORTED);
  SAME(clusterLaunch, CLUSTER_LAUNCH);
}

SECTION(reset) {
  char* memory = onDevice(64);
  int device;
  SAY(cudaSetDevice(kAbsentDevice));
  SAY(cudaDeviceReset());
  SAY(cudaGetLastError());
  SAY(isPrimaryActive());
  SAY(current() != nullptr);
  SAY(cudaGetDevice(&device));
  SAY(cudaDeviceReset());
  SAY(cudaFree(memory));
  SAY(isPrimaryActive());
  memory = onDevice(64);
  MUST(cuDevicePrimaryCtxReset(0));
  SAY(cudaMalloc(&memory, 64));
  SAY(isPrimaryActive());
  std::thread([] { SAY(cudaDeviceReset()); }).join();
  SAY(isPrimaryActive());
  SAY(cudaMalloc(&memory, 64));
}

SECTION(primary_context_from_the_driver) {
  const CUcontext primary = start();
  char* memory = onDevice(64);
  SAY(current() == primary);
  MUST(cuDevicePrimaryCtxRelease(0));
  SAY(isPrimaryActive());
  SAY(cudaFree(memory));
}

SECTION(own_context) {
  CUcontext own, owner;
  int device;
  MUST(cuInit(0));
#if CUDA_VERSION < 13000
  MUST(cuCtxCreate(&own, 0, 0));
#else
  MUST(cuCtxCreate(&own, nullptr, 0, 0));
#endif
  char* memory = onDevice(64);
  MUST(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, addressOf(memory)));
  SAY(owner == own);
  SAY(isPrimaryActive());
  SAY(cudaGetDevice(&device));
  SAY(cudaDeviceReset());
  SAY(cudaFree(memory));
  SAY(cudaSetDevice(0));
  SAY(current() == own);
}

SECTION(calls_as_the_process_ends) {
  static char* memory;
  atexit([] { SAY(cudaFree(memory)); });
  memory = onDevice(64);
  atexit([] { SAY(cudaMemset(memory, 0, 64)); });
}

SECTION(entry_points) {
  void* function = &function;
  cudaDriverEntryPointQueryResult outcome;
  SAY(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 12000, cudaEnableDefault, &outcome));
  SAY(isPrimaryActive());
  SAY(function != nullptr);
  SAY(cudaGetDriverEntryPointByVersion("cuNothing", &function, 12000, cudaEnableDefault, &outcome));
  SAY(function != nullptr);
  SAY(outcome);
  SAY(cudaGetDriverEntryPointByVersion("cuMemAllocAsync", &function, 10000, cudaEnableDefault, &outcome));
  SAY(outcome);
  SAY(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 99000, cudaEnableDefault, &outcome));
  SAY(cudaGetDriverEntryPointByVersion("cuMemAlloc", &function, 12000, 7, &outcome));
}
