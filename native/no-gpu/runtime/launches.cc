#include "launches.h"

#include <stdlib.h>

#include "entry.h"
#include "modules.h"

namespace cudart {
namespace {

constexpr unsigned kMostThreads = 1024;
constexpr Dim3 kLargestGrid{INT32_MAX, 65535, 65535}, kLargestBlock{kMostThreads, kMostThreads, 64};

// What stands between <<< and >>>. They stack up, since working out a kernel's arguments may launch another.
struct PendingLaunch {
  Dim3 grid, block;
  size_t sharedBytes;
  Handle stream;
  PendingLaunch* outer;
};

__thread PendingLaunch* pendingLaunch;

// CUDA 12 has an error of its own for a grid or a block that no device takes.
Status explained(Status status, Dim3 grid, Dim3 block) {
  if (CUDA_MAJOR > 12 || status != kInvalidValue) return status;
  const auto fits = [](Dim3 sizes, Dim3 most) {
    return sizes.x && sizes.y && sizes.z && sizes.x <= most.x && sizes.y <= most.y && sizes.z <= most.z;
  };
  const bool isPossible =
      fits(grid, kLargestGrid) && fits(block, kLargestBlock) && block.x * block.y * block.z <= kMostThreads;
  return isPossible ? status : kInvalidConfiguration;
}

Status launch(const void* stub, Dim3 grid, Dim3 block, void** arguments, unsigned sharedBytes, Handle stream) {
  Handle kernel;
  TRY(kernelOf(stub, kernel));
  const Status status = DRIVER(cuLaunchKernel, kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, sharedBytes,
                               stream, arguments, nullptr);
  return explained(status, grid, block);
}

}  // namespace

EXPORTED Status __cudaPushCallConfiguration(Dim3 grid, Dim3 block, size_t sharedBytes, Handle stream) {
  auto* pending = static_cast<PendingLaunch*>(malloc(sizeof(PendingLaunch)));
  if (!pending) return remember(kMemoryAllocation);
  *pending = {grid, block, sharedBytes, stream, pendingLaunch};
  pendingLaunch = pending;
  return kSuccess;
}

EXPORTED Status __cudaPopCallConfiguration(Dim3* grid, Dim3* block, size_t* sharedBytes, Handle* stream) {
  PendingLaunch* pending = pendingLaunch;
  if (!pending) return remember(kMissingConfiguration);
  *grid = pending->grid, *block = pending->block, *sharedBytes = pending->sharedBytes, *stream = pending->stream;
  pendingLaunch = pending->outer;
  free(pending);
  return kSuccess;
}

// nvcc's code calls this once, and only passes the result to __cudaLaunchKernel. So the stub can be the handle.
EXPORTED Status __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return kSuccess;
}

STREAM_CALL(__cudaLaunchKernel, const void* stub, Dim3 grid, Dim3 block, void** arguments, size_t sharedBytes,
            Handle stream) {
  return launch(stub, grid, block, arguments, sharedBytes, stream);
}

STREAM_CALL(cudaLaunchKernel, const void* stub, Dim3 grid, Dim3 block, void** arguments, size_t sharedBytes,
            Handle stream) {
  return launch(stub, grid, block, arguments, sharedBytes, stream);
}

STREAM_CALL(cudaLaunchCooperativeKernel, const void* stub, Dim3 grid, Dim3 block, void** arguments, size_t sharedBytes,
            Handle stream) {
  Handle kernel;
  TRY(kernelOf(stub, kernel));
  const Status status = DRIVER(cuLaunchCooperativeKernel, kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                               static_cast<unsigned>(sharedBytes), stream, arguments);
  return explained(status, grid, block);
}

STREAM_CALL(cudaLaunchKernelExC, const LaunchConfig* given, const void* stub, void** arguments) {
  if (!given) return kInvalidValue;
  Handle kernel;
  TRY(kernelOf(stub, kernel));
  const DriverLaunchConfig config = forDriver(*given);
  return explained(DRIVER(cuLaunchKernelEx, &config, kernel, arguments, nullptr), config.grid, config.block);
}

}  // namespace cudart
