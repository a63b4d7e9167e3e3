// The kernels and variables that nvcc registers with the runtime.
#include "runtime.h"

namespace runtime_kernels {

__device__ int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
__constant__ char constants[16];
__managed__ int counter = 41;
int notOnDevice;

__global__ void store(char* target, int value) { target[threadIdx.x] = value; }
__global__ void idle() {}
__global__ void __launch_bounds__(64) narrow() {}
__global__ void sum(int* target) { *target = table[1] + constants[2] + counter; }
void notAKernel() {}

template <class Function>
void* addressOfKernel(Function* kernel) {
  return reinterpret_cast<void*>(kernel);
}

constexpr cudaError_t kBadShape = CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;

#define SAY_LAUNCH(...) __VA_ARGS__, printf("%s -> %d\n", #__VA_ARGS__, cudaGetLastError())

SECTION(launches) {
  char* device = onDevice(64);
  int value = 3;
  void *arguments[] = {&device, &value}, *kernel = addressOfKernel(store);
  const auto stream = runtimeStream();
  const auto launchInside = [&] { return idle<<<1, 1>>>(), device; };
  SAY_LAUNCH(store<<<1, 64>>>(device, 1));
  SAY_LAUNCH(store<<<1, 32, 16, stream>>>(launchInside(), 1));
  SAY(idle<<<0, 1>>>(), cudaGetLastError() == kBadShape);
  SAY(idle<<<1, 0>>>(), cudaGetLastError() == kBadShape);
  SAY(idle<<<1, 1025>>>(), cudaGetLastError() == kBadShape);
  SAY(idle<<<1, dim3(32, 32, 2)>>>(), cudaGetLastError() == kBadShape);
  SAY(idle<<<1, dim3(1, 1, 65)>>>(), cudaGetLastError() == kBadShape);
  SAY(idle<<<dim3(1, 65536), 1>>>(), cudaGetLastError() == kBadShape);
  SAY_LAUNCH(narrow<<<1, 128>>>());
  SAY_LAUNCH(idle<<<1, 1, 49153>>>());
  SAY_LAUNCH(idle<<<1, 1, size_t{1} << 32>>>());
  SAY(cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  SAY_LAUNCH(idle<<<1, 1, 49153>>>());
  SAY(cudaLaunchKernel(kernel, 1, 1, arguments, 0, stream));
  SAY(cudaLaunchKernel(kernel, 1, 1, nullptr, 0, stream));
  SAY(cudaLaunchKernel(kernel, 1, 2000, arguments, 0, stream) == kBadShape);
  SAY(cudaLaunchKernel(static_cast<void*>(nullptr), 1, 1, arguments, 0, stream));
  SAY(cudaLaunchCooperativeKernel(kernel, 1, 1, arguments, 0, stream));
  SAY(cudaLaunchCooperativeKernel(kernel, 1, 2000, arguments, 0, stream) == kBadShape);
  SAY(cudaLaunchCooperativeKernel(kernel, 1000000, 1, arguments, 0, stream));
  cudaLaunchAttribute priority{cudaLaunchAttributePriority};
  cudaLaunchConfig_t config{1, 1, 0, stream, &priority, 1};
  SAY(cudaLaunchKernelEx(&config, store, device, 2));
  SAY(config.blockDim = 2000, cudaLaunchKernelEx(&config, store, device, 2) == kBadShape);
  cudaKernel_t handle;
  SAY(cudaGetKernel(&handle, kernel));
  SAY(cudaLaunchKernel(static_cast<void*>(handle), 1, 1, arguments, 0, stream));
  cudaFunction_t function;
  SAY(cudaGetFuncBySymbol(&function, kernel));
  SAY(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));

  SAY(cudaDeviceSynchronize());
  SAY(cudaDeviceReset());
  cudaGetLastError();
  SAY_LAUNCH(idle<<<1, 1>>>());
}

SECTION(not_a_kernel) {
  cudaFuncAttributes attributes;
  cudaKernel_t handle;
  cudaFunction_t function;
  void* plain = addressOfKernel(notAKernel);
  SAY(cudaFuncGetAttributes(&attributes, static_cast<void*>(nullptr)));
  SAY(cudaGetFuncBySymbol(&function, addressOfKernel(idle)));
  SAY(cudaFuncGetAttributes(&attributes, static_cast<void*>(function)));
  SAY(cudaGetKernel(&handle, plain));
  SAY(cudaGetFuncBySymbol(&function, plain));
  SAY(cudaFuncGetAttributes(&attributes, plain));
  SAY(cudaLaunchKernel(plain, 1, 1, nullptr, 0, nullptr));
}

SECTION(questions_to_kernels) {
  cudaFuncAttributes attributes;
  const char* name;
  size_t offset, bytes;
  int blocks, threads;
  SAY(cudaFuncGetAttributes(nullptr, store));
  SAY(cudaFuncSetAttribute(store, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
  SAY(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 1000));
  SAY(cudaFuncSetAttribute(store, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 30));
  SAY(cudaFuncSetAttribute(store, static_cast<cudaFuncAttribute>(0), 1));
  SAY(cudaFuncSetCacheConfig(store, cudaFuncCachePreferShared));
  SAY(cudaFuncGetAttributes(&attributes, store));
  SAY(attributes.sharedSizeBytes);
  SAY(attributes.maxThreadsPerBlock);
  SAY(attributes.ptxVersion);
  SAY(attributes.maxDynamicSharedSizeBytes);
  SAY(attributes.preferredShmemCarveout);
  SAY(cudaFuncGetName(&name, addressOfKernel(store)));
  puts(name);
  SAY(cudaFuncGetParamInfo(addressOfKernel(store), 1, &offset, &bytes), offset * 100 + bytes);
  SAY(cudaFuncGetParamInfo(addressOfKernel(store), 2, &offset, &bytes));
  SAY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 256, 0), blocks > 0);
  SAY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, store, 0, 0));
  SAY(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, store), threads);
}

SECTION(variables) {
  int seen[8], given[2] = {20, 30};
  void* address;
  size_t bytes;
  const auto stream = runtimeStream();
  SAY(cudaGetSymbolSize(&bytes, table), bytes);
  SAY(cudaGetSymbolSize(&bytes, constants), bytes);
  SAY(cudaGetSymbolSize(&bytes, notOnDevice));

  SAY(cudaGetSymbolAddress(&address, static_cast<const void*>(nullptr)));
  SAY(cudaGetSymbolAddress(&address, static_cast<const void*>(addressOfKernel(store))));
  SAY(cudaGetSymbolAddress(&address, table));
  SAY(cudaMemcpyToSymbol(table, given, 8, 4));
  SAY(cudaMemcpyToSymbolAsync(constants, address, 4, 2, kAcross, stream));
  SAY(cudaMemcpyFromSymbolAsync(seen, constants, 16, 0, kInferred, stream));
  SAY(cudaStreamSynchronize(stream));
  sayBytes("constants", seen, 16);
  SAY(cudaMemcpyFromSymbol(seen, table, 32));
  sayBytes("table", seen, 32);
  SAY(cudaMemcpyToSymbol(table, given, 8, 28));
  SAY(cudaMemcpyToSymbol(table, given, 8, -4));
  SAY(cudaMemcpyToSymbol(table, given, 8, 0, kDown));
  SAY(cudaMemcpyToSymbol(table, given, 8, 0, kOnHost));
  SAY(cudaMemcpyToSymbol(table, given, 8, 0, kNoDirection));
  SAY(cudaMemcpyFromSymbol(seen, table, 8, 0, kUp));
  SAY(cudaMemcpyToSymbol(notOnDevice, given, 4));
  SAY(cudaMemcpyToSymbol(notOnDevice, given, 0));
  SAY(cudaMemcpyToSymbol("table", given, 4));
  SAY(cudaFree(address));
  SAY(cudaDeviceReset());
  SAY(cudaMemcpyFromSymbol(seen, table, 32));
  sayBytes("table", seen, 32);
}

SECTION(managed_variable) {
  int seen;
  void* address;
  cudaPointerAttributes attributes;
  SAY(counter++);
  SAY(cudaGetSymbolAddress(&address, counter));
  SAY(address == &counter);
  SAY(cudaPointerGetAttributes(&attributes, &counter), attributes.type);
  SAY(cudaMemcpyFromSymbol(&seen, counter, sizeof seen), seen);
}

SECTION(kernel_nodes) {
  char* device = onDevice(64);
  int value = 3, seen[2] = {50, 60};
  void* arguments[] = {&device, &value};
  const auto stream = runtimeStream();
  cudaGraph_t graph = runtimeGraph();
  cudaGraphNode_t node, other, copy;
  cudaGraphExec_t executable;
  cudaKernelNodeParams given{addressOfKernel(store), 2, 8, 0, arguments}, found, wrong;
  SAY(cudaGraphAddKernelNode(&node, graph, nullptr, 0, nullptr));
  SAY(wrong = given, wrong.func = nullptr, cudaGraphAddKernelNode(&node, graph, nullptr, 0, &wrong));
  SAY(wrong = given, wrong.blockDim = 2000, cudaGraphAddKernelNode(&node, graph, nullptr, 0, &wrong));
  SAY(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &given));
  SAY(cudaGraphKernelNodeGetParams(node, &found));
  SAY(found.func == given.func);
  SAY(found.gridDim.x * 100 + found.blockDim.x);
  SAY(*static_cast<int*>(found.kernelParams[1]));
  SAY(cudaGraphKernelNodeSetParams(node, &given));
  cudaGraphNodeParams any{cudaGraphNodeTypeKernel};
  any.kernel.func = addressOfKernel(idle);
  any.kernel.gridDim = any.kernel.blockDim = dim3(1);
  SAY(addAnyNode(&other, graph, &node, &any));
  SAY(cudaGraphAddMemcpyNodeToSymbol(&copy, graph, nullptr, 0, table, seen, 8, 28, kUp));
  SAY(cudaGraphAddMemcpyNodeToSymbol(&copy, graph, nullptr, 0, table, seen, 8, 4, kDown));
  SAY(cudaGraphAddMemcpyNodeToSymbol(&copy, graph, nullptr, 0, table, seen, 8, 4, kUp));
  SAY(cudaGraphAddMemcpyNodeFromSymbol(&other, graph, &copy, 1, seen, table, 8, 0, kDown));
  SAY(cudaGraphInstantiate(&executable, graph));
  SAY(cudaGraphExecKernelNodeSetParams(executable, node, &given));
  SAY(cudaGraphLaunch(executable, stream));
  SAY(cudaStreamSynchronize(stream));
  sayBytes("seen", seen, sizeof seen);

  size_t count = 1;
  MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  sum<<<1, 1, 0, stream>>>(reinterpret_cast<int*>(device));
  SAY(cudaStreamEndCapture(stream, &graph));
  SAY(cudaGraphGetNodes(graph, &node, &count));
  SAY(cudaGraphKernelNodeGetParams(node, &found));
  SAY(found.func == addressOfKernel(sum));
}

SECTION(libraries) {
  constexpr char kPtx[] = R"(.version 7.0
.target sm_75
.address_size 64
.visible .global .align 4 .u32 seven = 7;
.visible .entry nothing() { ret; })";
  cudaLibrary_t library;
  cudaKernel_t kernel;
  cudaFuncAttributes attributes;
  void* address;
  size_t bytes;
  SAY(cudaLibraryLoadData(&library, kPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SAY(cudaLibraryGetKernel(&kernel, library, "absent"));
  SAY(cudaLibraryGetKernel(&kernel, library, "nothing"));
  SAY(cudaFuncGetAttributes(&attributes, static_cast<void*>(kernel)));
  SAY(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000, 0));
  SAY(cudaLaunchKernel(static_cast<void*>(kernel), 1, 1, nullptr, 60000, nullptr));
  SAY(cudaLibraryGetGlobal(&address, &bytes, library, "seven"));
  sayOnDevice("seven", address, bytes);
  SAY(cudaLibraryUnload(library));
}

}  // namespace runtime_kernels
