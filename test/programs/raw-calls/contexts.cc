// Starting the driver, finding its functions, devices and contexts.
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "harness.h"

SECTION(before_init) {
  int number = 0;
  CUdeviceptr address;
  CUcontext context;
  const char* text = nullptr;
  SAY(cuDriverGetVersion(&number));
  SAY(cuDriverGetVersion(nullptr));
  SAY(cuDeviceGetCount(&number));
  SAY(cuCtxGetCurrent(&context));
  SAY(cuMemAlloc(&address, 4));
  for (const int code : {0, 1, 2, 201, 600, 700, 801, 900, 999}) {
    MUST(cuGetErrorName(static_cast<CUresult>(code), &text));
    puts(text);
  }
  for (const CUresult code : {CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_OUT_OF_MEMORY}) {
    MUST(cuGetErrorString(code, &text));
    puts(text);
  }
  SAY(cuGetErrorName(static_cast<CUresult>(77), &text));
  SAY(text == nullptr);
  SAY(cuInit(1));
  SAY(cuInit(0));
  SAY(cuInit(0));
  if (fork() == 0) SAY(cuInit(0)), SAY(cuDeviceGetCount(&number)), _exit(0);
  wait(nullptr);
}

SECTION(finding_functions) {
  void* found = &found;
  CUdriverProcAddressQueryResult why;
  SAY(cuGetProcAddress("cuMemAlloc", &found, 12000, 0, &why));
  SAY(why);
  SAY(cuGetProcAddress("cuNothing", &found, 12000, 0, &why));
  SAY(why), SAY(found == nullptr);
  SAY(cuGetProcAddress("cuMemAlloc_v2", &found, 12000, 0, &why));
  SAY(why), SAY(found == nullptr);
  SAY(cuGetProcAddress("cuMemAllocAsync", &found, 11000, 0, &why));
  SAY(why), SAY(found == nullptr);
  SAY(cuGetProcAddress("cuMemAlloc", &found, 99000, 0, &why));
  SAY(cuGetProcAddress("cuMemAlloc", &found, 12000, 8, &why));
  SAY(cuGetProcAddress("cuNothing", &found, 12000, 0, nullptr));
  void *plain, *perThread;
  MUST(cuGetProcAddress("cuMemcpyAsync", &plain, 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr));
  MUST(cuGetProcAddress("cuMemcpyAsync", &perThread, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
  SAY(plain != perThread);
  MUST(cuGetProcAddress("cuGetProcAddress", &found, 11030, 0, nullptr));
  SAY(reinterpret_cast<int (*)(const char*, void**, int, uint64_t)>(found)("cuNothing", &plain, 11030, 0));
}

SECTION(devices) {
  MUST(cuInit(0));
  CUdevice device;
  int number;
  size_t bytes;
  char name[32];
  CUuuid uuid;
  SAY(cuDeviceGetCount(nullptr));
  SAY(cuDeviceGet(&device, 99));
  SAY(cuDeviceGet(&device, -1));
  SAY(cuDeviceGet(nullptr, 0));
  SAY(cuDeviceGetName(name, 4, 0));
  SAY(strnlen(name, 4));
  SAY(cuDeviceGetName(name, 32, 99));
  SAY(cuDeviceTotalMem(&bytes, 99));
  SAY(cuDeviceGetUuid(&uuid, 0));
  SAY(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
  SAY(cuDeviceGetAttribute(&number, static_cast<CUdevice_attribute>(0), 0));
  SAY(cuDeviceGetAttribute(&number, static_cast<CUdevice_attribute>(255), 0));
  for (const int attribute : {1, 2, 4, 5, 6, 8, 10, 18, 19, 41, 75, 76, 83, 89, 102, 115}) {
    MUST(cuDeviceGetAttribute(&number, static_cast<CUdevice_attribute>(attribute), 0));
    printf("attribute %d -> %d\n", attribute, number);
  }
  SAY(cuDeviceCanAccessPeer(&number, 0, 0)), SAY(number);
  SAY(cuDeviceCanAccessPeer(&number, 0, 99));
  SAY(cuDeviceGetP2PAttribute(&number, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 0));
  SAY(cuDeviceGetPCIBusId(name, 32, 0));
  SAY(cuDeviceGetByPCIBusId(&device, name)), SAY(device);
  SAY(cuDeviceGetByPCIBusId(&device, "0000:fe:1f.0"));
  SAY(cuDeviceGetByPCIBusId(&device, "nothing"));
}

SECTION(no_context) {
  MUST(cuInit(0));
  CUcontext context;
  CUdeviceptr address;
  CUdevice device;
  CUstream stream;
  CUevent event;
  void* host;
  size_t bytes;
  char few[4];
  SAY(cuCtxGetCurrent(&context)), SAY(context == nullptr);
  SAY(cuCtxGetDevice(&device));
  SAY(cuCtxPopCurrent(&context));
  SAY(cuCtxPushCurrent(nullptr));
  SAY(cuCtxSetCurrent(nullptr));
  SAY(cuCtxSynchronize());
  SAY(cuCtxDestroy(nullptr));
  SAY(cuMemAlloc(&address, 4));
  SAY(cuMemAllocHost(&host, 4));
  SAY(cuMemAllocManaged(&address, 4, CU_MEM_ATTACH_GLOBAL));
  SAY(cuMemHostRegister(few, 4, 0));
  SAY(cuMemFree(0));
  SAY(cuMemFreeHost(nullptr));
  SAY(cuMemGetInfo(&bytes, &bytes));
  SAY(cuStreamCreate(&stream, 0));
  SAY(cuStreamSynchronize(nullptr));
  SAY(cuEventCreate(&event, 0));
  start();
  address = deviceBytes(64), host = pinnedBytes(64), stream = newStream(), event = newEvent();
  MUST(cuCtxSetCurrent(nullptr));
  SAY(cuMemcpyHtoD(address, few, 4));
  SAY(cuMemsetD8(address, 0, 4));
  SAY(cuMemsetD8Async(address, 0, 4, stream));
  SAY(cuMemcpyHtoDAsync(address, host, 4, stream));
  SAY(cuEventRecord(event, stream));
  SAY(cuEventRecord(event, nullptr));
  SAY(cuEventSynchronize(event));
  SAY(cuStreamSynchronize(stream));
  SAY(cuPointerGetAttribute(&context, CU_POINTER_ATTRIBUTE_CONTEXT, address));
  SAY(cuMemGetAddressRange(nullptr, &bytes, address));
  SAY(cuMemFree(address));
  SAY(cuMemFreeHost(host));
  SAY(cuMemAllocAsync(&address, 4, stream));
  SAY(cuMemFreeAsync(address, stream));
  SAY(cuEventDestroy(event));
  SAY(cuStreamDestroy(stream));
}

SECTION(primary_context) {
  MUST(cuInit(0));
  CUcontext context, again;
  CUdeviceptr address;
  unsigned flags;
  int isActive;
  const auto sayState = [&] { MUST(cuDevicePrimaryCtxGetState(0, &flags, &isActive)), SAY(flags), SAY(isActive); };
  sayState();
  SAY(cuDevicePrimaryCtxRelease(0));
  SAY(cuDevicePrimaryCtxReset(0));
  SAY(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_BLOCKING_SYNC));
  SAY(cuDevicePrimaryCtxSetFlags(0, 0x1000));
  SAY(cuDevicePrimaryCtxSetFlags(0, 3));
  SAY(cuDevicePrimaryCtxRetain(&context, 99));
  SAY(cuDevicePrimaryCtxRetain(&context, 0));
  SAY(cuDevicePrimaryCtxRetain(&again, 0)), SAY(again == context);
  sayState();
  SAY(cuCtxGetCurrent(&again)), SAY(again == nullptr);
  MUST(cuCtxSetCurrent(context));
  SAY(cuCtxGetFlags(&flags)), SAY(flags);
  SAY(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  SAY(cuCtxDestroy(context));
  const CUdeviceptr old = deviceBytes(64);
  SAY(cuDevicePrimaryCtxRelease(0));
  SAY(cuMemsetD8(old, 0, 4));
  SAY(cuDevicePrimaryCtxRelease(0));
  sayState();
  SAY(cuCtxGetCurrent(&again)), SAY(again == context);
  SAY(cuMemAlloc(&address, 4));
  SAY(cuCtxSynchronize());
  SAY(cuCtxGetDevice(&isActive));
  SAY(cuCtxSetCurrent(context));
  SAY(cuMemFree(old));
  SAY(cuDevicePrimaryCtxRetain(&again, 0)), SAY(again == context);
  SAY(cuMemFree(old));
  SAY(cuMemAlloc(&address, 4));
  SAY(cuDevicePrimaryCtxReset(0));
  sayState();
  SAY(cuMemAlloc(&address, 4));
  SAY(cuDevicePrimaryCtxRelease(0));
  SAY(cuDevicePrimaryCtxRelease(0));
}

SECTION(own_contexts) {
  const CUcontext primary = start();
  CUcontext own, seen;
  CUdeviceptr address;
  unsigned number;
  size_t limit;
  int least, greatest;
  SAY(cuCtxCreate(&own, nullptr, 0, 99));
  SAY(cuCtxCreate(&own, nullptr, 0x1000, 0));
  SAY(cuCtxCreate(nullptr, nullptr, 0, 0));
  SAY(cuCtxCreate(&own, nullptr, 0, 0));
  SAY(cuCtxGetCurrent(&seen)), SAY(seen == own);
  SAY(cuCtxGetFlags(&number)), SAY(number);
  SAY(cuCtxGetApiVersion(own, &number)), SAY(number);
  SAY(cuCtxGetStreamPriorityRange(&least, &greatest)), SAY(least), SAY(greatest);
  for (int kind = 0; kind < 7; kind++) {
    const CUresult status = cuCtxGetLimit(&(limit = 0), static_cast<CUlimit>(kind));
    printf("limit %d -> %d, %zu\n", kind, status, kind == CU_LIMIT_PRINTF_FIFO_SIZE || kind == 6 ? 0 : limit);
  }
  SAY(cuCtxGetLimit(&limit, static_cast<CUlimit>(15)));
  SAY(cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 2048));
  SAY(cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE)), SAY(limit);
  SAY(cuCtxEnablePeerAccess(primary, 0));
  SAY(cuCtxEnablePeerAccess(own, 0));
  SAY(cuCtxDisablePeerAccess(primary));
  const CUdeviceptr owned = deviceBytes(64);
  const CUevent event = newEvent();
  SAY(cuCtxPopCurrent(&seen)), SAY(seen == own);
  SAY(cuCtxGetCurrent(&seen)), SAY(seen == primary);
  SAY(cuMemsetD8(owned, 9, 4));
  SAY(cuEventRecord(event, nullptr));
  SAY(cuStreamWaitEvent(nullptr, event, 0));
  sayDeviceBytes("another context's", owned, 64);
  SAY(cuCtxPushCurrent(own));
  SAY(cuCtxSetCurrent(nullptr));
  SAY(cuCtxGetCurrent(&seen)), SAY(seen == primary);
  SAY(cuCtxPushCurrent(own));
  std::thread([&] { SAY(cuCtxDestroy(own)); }).join();
  SAY(cuMemAlloc(&address, 4));
  SAY(cuCtxPopCurrent(nullptr));
  SAY(cuMemsetD8(owned, 9, 4));
  SAY(cuMemFree(owned));
  MUST(cuCtxCreate(&own, nullptr, 0, 0));
  SAY(cuCtxDestroy(own));
  SAY(cuCtxGetCurrent(&seen)), SAY(seen == primary);
}
