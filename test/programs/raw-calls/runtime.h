// What the sections that call the runtime have in common. They build with CUDA 12 and with CUDA 13.
#pragma once

#include <cuda_runtime.h>

#include <cstring>

#include "harness.h"

constexpr auto kUp = cudaMemcpyHostToDevice, kDown = cudaMemcpyDeviceToHost, kAcross = cudaMemcpyDeviceToDevice;
constexpr auto kOnHost = cudaMemcpyHostToHost, kInferred = cudaMemcpyDefault;
inline const auto kNoDirection = static_cast<cudaMemcpyKind>(7);
constexpr int kAbsentDevice = 99;

inline char* onHost(size_t bytes, int seed = 1) { return reinterpret_cast<char*>(pageableBytes(bytes, seed)); }

inline char* onDevice(size_t bytes, int seed = 1) {
  char* memory;
  MUST(cudaMalloc(&memory, bytes));
  MUST(cudaMemcpy(memory, onHost(bytes, seed), bytes, kUp));
  MUST(cudaDeviceSynchronize());
  return memory;
}

inline cudaStream_t runtimeStream() {
  cudaStream_t stream;
  MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

inline cudaGraph_t runtimeGraph() {
  cudaGraph_t graph;
  MUST(cudaGraphCreate(&graph, 0));
  return graph;
}

inline void sayOnDevice(const char* what, const void* memory, size_t bytes) {
  sayDeviceBytes(what, addressOf(memory), bytes);
}

inline cudaError_t addAnyNode(cudaGraphNode_t* node, cudaGraph_t graph, cudaGraphNode_t* after,
                              cudaGraphNodeParams* parameters) {
#if CUDART_VERSION < 13000
  return cudaGraphAddNode(node, graph, after, after ? 1 : 0, parameters);
#else
  return cudaGraphAddNode(node, graph, after, nullptr, after ? 1 : 0, parameters);
#endif
}
