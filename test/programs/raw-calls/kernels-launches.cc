#include "kernels.h"

namespace {

CUresult launch(CUfunction function, unsigned grid, unsigned block, unsigned sharedBytes = 0,
                CUstream stream = nullptr) {
  return cuLaunchKernel(function, grid, 1, 1, block, 1, 1, sharedBytes, stream, nullptr, nullptr);
}

struct Clustered : CUlaunchConfig {
  Clustered(unsigned grid, unsigned cluster) : CUlaunchConfig{grid, 1, 1, 128, 1, 1, 0, nullptr, &sizes, 1} {
    sizes.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    sizes.value.clusterDim = {cluster, 1, 1};
  }
  const CUlaunchConfig* get() const { return this; }

  CUlaunchAttribute sizes = {};
};

}  // namespace

SECTION(sizes) {
  start();
  const CUmodule module = newModule();
  const CUfunction empty = functionOf(module, "empty"), bounded = functionOf(module, "bounded");
  SAY(launch(empty, 1, 1024));
  SAY(launch(empty, 0, 1));
  SAY(launch(empty, 1, 0));
  SAY(launch(empty, 1, 1025));
  SAY(launch(empty, 0x80000000, 1));
  SAY(cuLaunchKernel(empty, 1, 65535, 1, 1, 1, 64, 0, nullptr, nullptr, nullptr));
  SAY(cuLaunchKernel(empty, 1, 65536, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  SAY(cuLaunchKernel(empty, 1, 1, 65536, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  SAY(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 65, 0, nullptr, nullptr, nullptr));
  SAY(cuLaunchKernel(empty, 1, 1, 1, 33, 32, 1, 0, nullptr, nullptr, nullptr));
  SAY(launch(bounded, 1, 128));
  SAY(launch(bounded, 1, 129));
  SAY(launch(empty, 1, 1, 48 << 10));
  SAY(launch(empty, 1, 1, (48 << 10) + 1));
  SAY(cuFuncSetAttribute(empty, kDynamicBytes, 227 << 10));
  SAY(launch(empty, 1, 1, 227 << 10));
  SAY(cuFuncSetAttribute(empty, kDynamicBytes, 100));
  SAY(launch(empty, 1, 1, 101));
  SAY(launch(nullptr, 1, 1));
  SAY(launch(nullptr, 0, 1));
  SAY(cuLaunchCooperativeKernel(empty, 8, 1, 1, 1024, 1, 1, 0, nullptr, nullptr));
  SAY(cuLaunchCooperativeKernel(empty, 5000, 1, 1, 1024, 1, 1, 0, nullptr, nullptr));
  SAY(cuLaunchKernelEx(nullptr, empty, nullptr, nullptr));
  SAY(cuLaunchKernelEx(Clustered(8, 2).get(), empty, nullptr, nullptr));
  SAY(cuLaunchKernelEx(Clustered(8, 3).get(), empty, nullptr, nullptr));
  SAY(cuLaunchKernelEx(Clustered(8, 0).get(), empty, nullptr, nullptr));
  SAY(cuLaunchKernelEx(Clustered(16, 16).get(), empty, nullptr, nullptr));
  SAY(cuFuncSetAttribute(empty, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
  SAY(cuLaunchKernelEx(Clustered(16, 16).get(), empty, nullptr, nullptr));
  SAY(cuLaunchKernelEx(Clustered(32, 32).get(), empty, nullptr, nullptr));
  SAY(cuCtxSynchronize());
}

SECTION(arguments) {
  start();
  const CUmodule module = newModule();
  const CUfunction store = functionOf(module, "store"), empty = functionOf(module, "empty");
  struct {
    CUdeviceptr to;
    char small;
    int value;
    char spare[64];
  } buffer = {deviceBytes(64), 1, 2, {}};
  size_t bytes = 16;
  void* parameters[] = {&buffer.to, &buffer.small, &buffer.value};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  void* noSize[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_END};
  void* oddKey[] = {reinterpret_cast<void*>(9), &buffer, CU_LAUNCH_PARAM_END};
  const auto give = [](CUfunction function, void** parameters, void** extra) {
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, extra);
  };
  SAY(give(store, parameters, nullptr));
  SAY(give(store, nullptr, extra));
  SAY(give(store, parameters, extra));
  SAY(give(store, nullptr, nullptr));
  SAY(give(store, nullptr, oddKey));
  SAY(give(empty, parameters, nullptr));
  SAY(give(empty, nullptr, extra));
  SAY(give(empty, nullptr, extra + 4));
  SAY(give(empty, parameters, extra));
  for (const size_t size : {12, 17, 24, 80}) SAY((bytes = size, give(store, nullptr, extra)));
  SAY(cuCtxSynchronize());
  SAY(give(store, parameters, extra + 4));
  SAY(give(store, nullptr, noSize));
  SAY((bytes = 0, give(store, nullptr, extra)));
  SAY(give(store, nullptr, extra + 4));
}

SECTION(contexts) {
  start();
  const CUfunction function = functionOf(newModule(), "empty"), kernel = asFunction(kernelOf(newLibrary(), "empty"));
  const CUstream stream = newStream();
  SAY(launch(kernel, 1, 1));
  MUST(cuCtxSetCurrent(nullptr));
  SAY(launch(function, 1, 1));
  SAY(launch(function, 1, 1, 0, stream));
  SAY(launch(kernel, 1, 1));
  SAY(launch(kernel, 1, 1, 0, stream));
  SAY(attributeOf(function, 0));
  anotherContext();
  SAY(launch(function, 1, 1));
  SAY(launch(function, 1, 1, 0, stream));
  SAY(launch(function, 1, 1, 0, newStream()));
  SAY(launch(kernel, 1, 1));
  SAY(launch(kernel, 1, 1, 0, stream));
  SAY(attributeOf(function, 0));
}

SECTION(occupancy) {
  start();
  const CUmodule module = newModule();
  const CUfunction empty = functionOf(module, "empty"), staged = functionOf(module, "staged");
  const CUfunction bounded = functionOf(module, "bounded"), kernel = asFunction(kernelOf(newLibrary(), "empty"));
  int blocks = 0, grid = 0, threads = 0;
  size_t bytes = 0;
  for (const CUfunction function : {empty, staged, bounded, kernel}) {
    for (const auto& [size, shared] :
         {std::pair{0, 0}, {1, 0}, {96, 0}, {256, 0}, {1025, 0}, {64, 20000}, {64, 50000}}) {
      const CUresult status = cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, size, shared);
      printf("%d threads and %d bytes: %d blocks\n", size, shared, status ? -status : blocks);
    }
    for (const auto& [count, size] : {std::pair{0, 32}, {1, 128}, {7, 128}, {16, 128}, {17, 128}}) {
      const CUresult status = cuOccupancyAvailableDynamicSMemPerBlock(&bytes, function, count, size);
      printf("%d blocks of %d threads: %d bytes\n", count, size, status ? -status : int(bytes));
    }
    SAY(cuOccupancyMaxPotentialBlockSize(&grid, &threads, function, nullptr, 0, 0));
    SAY(threads);
  }
  SAY(cuOccupancyMaxPotentialBlockSize(&grid, &threads, empty, nullptr, 0, 100));
  SAY(threads);
  SAY(cuOccupancyMaxPotentialBlockSize(
      &grid, &threads, empty, [](int size) -> size_t { return size * 100; }, 0, 0));
  SAY(threads);
  SAY(cuOccupancyMaxPotentialBlockSize(&grid, &threads, empty, nullptr, 0, -1));
  SAY(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, empty, 32, 0, 2));
  SAY(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nullptr, 32, 0));
  Clustered plain(8, 1);
  plain.numAttrs = 0;
  SAY(cuOccupancyMaxPotentialClusterSize(&blocks, empty, &plain));
  SAY(blocks);
  SAY(cuOccupancyMaxActiveClusters(&blocks, empty, &plain));
  SAY(cuOccupancyMaxActiveClusters(&blocks, empty, Clustered(8, 2).get()));
  SAY(blocks > 100);
  SAY(cuOccupancyMaxActiveClusters(&blocks, empty, Clustered(8, 3).get()));
  SAY(cuOccupancyMaxActiveClusters(&blocks, empty, Clustered(16, 16).get()));
}
