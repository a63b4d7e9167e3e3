#pragma once

#include <cuda_runtime.h>

#include <cstring>

#include "exercises.h"

namespace through_runtime {

__global__ void copyFirst(unsigned char* target, const unsigned char* source) { *target = *source; }

// The code that nvcc makes for <<< >>> has a race of its own, on a static variable.
inline void launchCopy(unsigned char* target, const unsigned char* source, cudaStream_t stream) {
  void* arguments[] = {&target, &source};
  OK(cudaLaunchKernel(reinterpret_cast<void*>(copyFirst), 1, 1, arguments, 0, stream));
}

struct Stream {
  cudaStream_t handle;
  Stream() { OK(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking)); }
  ~Stream() { OK(cudaStreamDestroy(handle)); }
  operator cudaStream_t() const { return handle; }
};

inline void pinnedMemory(int, unsigned char mark) {
  Stream first, second;
  unsigned char *pinned, *buffer, *output;
  cudaEvent_t ready;
  OK(cudaMallocHost(&pinned, 2 * kBytes));
  OK(cudaMalloc(&buffer, kBytes));
  OK(cudaMallocAsync(&output, kBytes, first));
  OK(cudaEventCreate(&ready));
  memset(pinned, mark, kBytes);
  OK(cudaMemcpyAsync(buffer, pinned, kBytes, cudaMemcpyDefault, first));
  // These bytes share a page with those of the pending copy.
  pinned[kBytes] = 0;
  launchCopy(output, buffer, first);
  OK(cudaGetLastError());
  OK(cudaEventRecord(ready, first));
  OK(cudaStreamWaitEvent(second, ready));
  OK(cudaMemcpyAsync(pinned + kBytes, buffer, kBytes, cudaMemcpyDefault, second));
  OK(cudaFreeAsync(output, second));
  OK(cudaStreamSynchronize(second));
  REQUIRE(holdsOnly(pinned + kBytes, mark));
  OK(cudaEventDestroy(ready));
  OK(cudaFree(buffer));
  OK(cudaFreeHost(pinned));
}

inline void managedMemory(int, unsigned char mark) {
  unsigned char* managed;
  OK(cudaMallocManaged(&managed, kBytes));
  OK(cudaMemsetAsync(managed, mark, kBytes, cudaStreamPerThread));
  OK(cudaStreamSynchronize(cudaStreamPerThread));
  REQUIRE(holdsOnly(managed, mark));
  OK(cudaFree(managed));
}

inline void graph(int, unsigned char mark) {
  Stream stream;
  unsigned char *pinned, *scratch;
  cudaGraph_t captured;
  cudaGraphExec_t executable;
  OK(cudaMallocHost(&pinned, kBytes));
  Inspection inspection{pinned, mark};
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  OK(cudaMallocAsync(&scratch, kBytes, stream));
  OK(cudaMemsetAsync(scratch, mark, kBytes, stream));
  launchCopy(scratch, scratch + 1, stream);
  OK(cudaMemcpyAsync(pinned, scratch, kBytes, cudaMemcpyDefault, stream));
  OK(cudaLaunchHostFunc(stream, Inspection::run, &inspection));
  OK(cudaFreeAsync(scratch, stream));
  OK(cudaStreamEndCapture(stream, &captured));
  OK(cudaGraphInstantiate(&executable, captured));
  for (int turn = 0; turn < 2; turn++) OK(cudaGraphLaunch(executable, stream));
  OK(cudaStreamSynchronize(stream));
  REQUIRE(inspection.timesRight == 2);
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(captured));
  OK(cudaFreeHost(pinned));
}

}  // namespace through_runtime
