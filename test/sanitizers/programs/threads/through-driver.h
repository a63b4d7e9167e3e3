#pragma once

#include <cuda.h>

#include "exercises.h"

namespace through_driver {

constexpr char kPtx[] = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry clear(.param .u64 target) {
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [target];
  cvta.to.global.u64 %rd2, %rd1;
  st.global.u32 [%rd2], 0;
  ret;
})";

struct Stream {
  CUstream handle;
  Stream() { OK(cuStreamCreate(&handle, CU_STREAM_NON_BLOCKING)); }
  ~Stream() { OK(cuStreamDestroy(handle)); }
  operator CUstream() const { return handle; }
};

inline void fillAndCompare(CUdeviceptr buffer, unsigned char mark, CUstream stream) {
  std::vector<unsigned char> host(kBytes);
  OK(cuMemsetD8Async(buffer, mark, kBytes, stream));
  OK(cuMemcpyDtoHAsync(host.data(), buffer, kBytes, stream));
  OK(cuStreamSynchronize(stream));
  REQUIRE(holdsOnly(host.data(), mark));
}

inline void launch(int, unsigned char mark) {
  Stream stream;
  CUmodule module;
  CUfunction clear;
  CUdeviceptr buffer;
  void* arguments[] = {&buffer};
  OK(cuModuleLoadData(&module, kPtx));
  OK(cuModuleGetFunction(&clear, module, "clear"));
  OK(cuMemAlloc(&buffer, kBytes));
  OK(cuLaunchKernel(clear, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  fillAndCompare(buffer, mark, stream);
  OK(cuMemFree(buffer));
  OK(cuModuleUnload(module));
}

inline void ownContext(int device, unsigned char mark) {
  CUcontext context;
  OK(cuCtxCreate(&context, nullptr, 0, device));
  launch(device, mark);
  // Destroying the context frees these.
  CUdeviceptr buffer;
  CUstream stream;
  OK(cuMemAlloc(&buffer, kBytes));
  OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  fillAndCompare(buffer, mark, stream);
  OK(cuCtxDestroy(context));
}

inline void ownPool(int device, unsigned char mark) {
  Stream stream;
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  CUmemoryPool pool;
  OK(cuMemPoolCreate(&pool, &properties));
  for (int turn = 0; turn < 2; turn++) {
    CUdeviceptr buffer;
    OK(cuMemAllocFromPoolAsync(&buffer, kBytes, pool, stream));
    fillAndCompare(buffer, mark + turn, stream);
    OK(cuMemFreeAsync(buffer, stream));
  }
  OK(cuStreamSynchronize(stream));
  OK(cuMemPoolDestroy(pool));
}

inline void virtualMemory(int device, unsigned char mark) {
  Stream stream;
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t bytes;
  CUdeviceptr start;
  CUmemGenericAllocationHandle pages;
  OK(cuMemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  OK(cuMemAddressReserve(&start, bytes, 0, 0, 0));
  OK(cuMemCreate(&pages, bytes, &properties, 0));
  OK(cuMemMap(start, bytes, 0, pages, 0));
  OK(cuMemSetAccess(start, bytes, &access, 1));
  fillAndCompare(start, mark, stream);
  OK(cuMemUnmap(start, bytes));
  OK(cuMemRelease(pages));
  OK(cuMemAddressFree(start, bytes));
}

inline void registeredMemory(int, unsigned char mark) {
  Stream first, second;
  std::vector<unsigned char> source(kBytes, mark), target(kBytes);
  CUdeviceptr buffer;
  CUevent uploaded;
  OK(cuMemHostRegister(target.data(), kBytes, 0));
  OK(cuMemAlloc(&buffer, kBytes));
  OK(cuEventCreate(&uploaded, CU_EVENT_DISABLE_TIMING));
  OK(cuMemcpyHtoDAsync(buffer, source.data(), kBytes, first));
  OK(cuEventRecord(uploaded, first));
  OK(cuStreamWaitEvent(second, uploaded, 0));
  OK(cuMemcpyDtoHAsync(target.data(), buffer, kBytes, second));
  Inspection inspection{target.data(), mark};
  OK(cuLaunchHostFunc(second, Inspection::run, &inspection));
  OK(cuStreamSynchronize(second));
  REQUIRE(inspection.timesRight == 1);
  OK(cuEventDestroy(uploaded));
  OK(cuMemFree(buffer));
  OK(cuMemHostUnregister(target.data()));
}

}  // namespace through_driver
