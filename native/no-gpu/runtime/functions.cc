// Queries and settings of kernels, variables and libraries.
#include "entry.h"
#include "launches.h"
#include "modules.h"

// Runs a function of the driver in whose arguments `function` is the stub's CUfunction.
#define WITH_FUNCTION(stub, ...)   \
  Handle function;                 \
  TRY(functionOf(stub, function)); \
  return DRIVER(__VA_ARGS__)

namespace cudart {
namespace {

// cudaFuncAttributes, with the number of the driver's attribute for each field.
constexpr int kSizeAttributes[] = {1, 2, 3}, kOtherAttributes[] = {0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 15, 14};
struct FunctionAttributes {
  size_t sizes[3];
  int others[13], reserved[16];
};

Status registeredKernel(Handle* kernel, const void* stub) {
  if (!kernel) return kInvalidValue;
  Handle found;
  TRY(kernelOf(stub, found));
  if (found == stub) return kInvalidDeviceFunction;
  *kernel = found;
  return kSuccess;
}

}  // namespace

RUNTIME_CALL(cudaFuncGetAttributes, FunctionAttributes* attributes, const void* stub) {
  if (!attributes) return kInvalidValue;
  Handle function;
  TRY(functionOf(stub, function));
  *attributes = {};
  // The driver stores an int, which on a little-endian machine is the low half of the zeroed size_t.
  size_t* size = attributes->sizes;
  for (const int number : kSizeAttributes) TRY(DRIVER(cuFuncGetAttribute, size++, number, function));
  int* other = attributes->others;
  for (const int number : kOtherAttributes) TRY(DRIVER(cuFuncGetAttribute, other++, number, function));
  return kSuccess;
}

RUNTIME_CALL(cudaFuncSetAttribute, const void* stub, int attribute, int value) {
  WITH_FUNCTION(stub, cuFuncSetAttribute, function, attribute, value);
}

RUNTIME_CALL(cudaFuncSetCacheConfig, const void* stub, int config) {
  WITH_FUNCTION(stub, cuFuncSetCacheConfig, function, config);
}

RUNTIME_CALL(cudaFuncSetSharedMemConfig, const void* stub, int config) {
  WITH_FUNCTION(stub, cuFuncSetSharedMemConfig, function, config);
}

RUNTIME_CALL(cudaFuncGetName, const char** name, const void* stub) {
  WITH_FUNCTION(stub, cuFuncGetName, name, function);
}

RUNTIME_CALL(cudaFuncGetParamInfo, const void* stub, size_t index, size_t* offset, size_t* bytes) {
  WITH_FUNCTION(stub, cuFuncGetParamInfo, function, index, offset, bytes);
}

#if CUDA_MAJOR == 13
RUNTIME_CALL(cudaFuncGetParamCount, const void* stub, size_t* count) {
  WITH_FUNCTION(stub, cuFuncGetParamCount, function, count);
}
#endif

RUNTIME_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int* blocks, const void* stub, int threads, size_t bytes) {
  WITH_FUNCTION(stub, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks, function, threads, bytes, 0);
}

RUNTIME_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int* blocks, const void* stub, int threads,
             size_t bytes, unsigned flags) {
  WITH_FUNCTION(stub, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, blocks, function, threads, bytes, flags);
}

RUNTIME_CALL(cudaOccupancyAvailableDynamicSMemPerBlock, size_t* bytes, const void* stub, int blocks, int threads) {
  WITH_FUNCTION(stub, cuOccupancyAvailableDynamicSMemPerBlock, bytes, function, blocks, threads);
}

RUNTIME_CALL(cudaOccupancyMaxActiveClusters, int* clusters, const void* stub, const LaunchConfig* given) {
  if (!given) return kInvalidValue;
  const DriverLaunchConfig config = forDriver(*given);
  WITH_FUNCTION(stub, cuOccupancyMaxActiveClusters, clusters, function, &config);
}

RUNTIME_CALL(cudaOccupancyMaxPotentialClusterSize, int* size, const void* stub, const LaunchConfig* given) {
  if (!given) return kInvalidValue;
  const DriverLaunchConfig config = forDriver(*given);
  WITH_FUNCTION(stub, cuOccupancyMaxPotentialClusterSize, size, function, &config);
}

RUNTIME_CALL(cudaGetFuncBySymbol, Handle* function, const void* stub) {
  Handle kernel;
  TRY(registeredKernel(&kernel, stub));
  return DRIVER(cuKernelGetFunction, function, kernel);
}

RUNTIME_CALL(cudaGetKernel, Handle* kernel, const void* stub) { return registeredKernel(kernel, stub); }

RUNTIME_CALL(cudaGetSymbolAddress, char** address, const void* symbol) {
  return address ? partOfVariable(symbol, 0, 0, *address) : kInvalidValue;
}

RUNTIME_CALL(cudaGetSymbolSize, size_t* bytes, const void* symbol) {
  if (!bytes) return kInvalidValue;
  Variable variable;
  TRY(variableOf(symbol, variable));
  *bytes = variable.bytes;
  return kSuccess;
}

RUNTIME_CALL(cudaKernelSetAttributeForDevice, Handle kernel, int attribute, int value, int device) {
  return DRIVER(cuKernelSetAttribute, attribute, value, kernel, device);
}

FORWARD(RUNTIME_CALL, cudaLibraryLoadData, cuLibraryLoadData, 8)
FORWARD(RUNTIME_CALL, cudaLibraryLoadFromFile, cuLibraryLoadFromFile, 8)
FORWARD(RUNTIME_CALL, cudaLibraryUnload, cuLibraryUnload, 1)
FORWARD(RUNTIME_CALL, cudaLibraryGetKernel, cuLibraryGetKernel, 3)
FORWARD(RUNTIME_CALL, cudaLibraryGetKernelCount, cuLibraryGetKernelCount, 2)
FORWARD(RUNTIME_CALL, cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels, 3)
FORWARD(RUNTIME_CALL, cudaLibraryGetGlobal, cuLibraryGetGlobal, 4)
FORWARD(RUNTIME_CALL, cudaLibraryGetManaged, cuLibraryGetManaged, 4)
FORWARD(RUNTIME_CALL, cudaLibraryGetUnifiedFunction, cuLibraryGetUnifiedFunction, 3)

}  // namespace cudart
