// What the CUDA cases share. With no argument, the program lists its cases as "name finding". `PROGRAM NAME` runs the
// faulty form of one, and `PROGRAM NAME fixed` the correct form. A case whose finding is "none" is correct in both.
// A report must name the lines of the case that end in the comment "here".
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

struct Case {
  const char* name;
  const char* finding;
  void (*run)(bool fixed);
  bool isListed;
};
static std::vector<Case> allCases;

#define DEFINE_CASE(name, finding, isListed)                                                       \
  static void name(bool);                                                                          \
  static const bool name##_isAdded = (allCases.push_back({#name, finding, name, isListed}), true); \
  static void name([[maybe_unused]] bool fixed)
#define CASE(name, finding) DEFINE_CASE(name, finding, true)
// A case that does not end with "done" and status 0 in one process, so it is left out of the list.
// `exitCode` is what `memtwin check` gives for its fixed form.
#define ENDING(name, finding, exitCode) DEFINE_CASE(name, finding, false)

inline void require(bool isMet, const char* what, const char* file, int line) {
  if (isMet) return;
  fprintf(stderr, "%s:%d: failed: %s (last error: %s)\n", file, line, what, cudaGetErrorName(cudaGetLastError()));
  exit(9);
}
#define EXPECT(...) require((__VA_ARGS__) || getenv("KERNELS_DO_NOT_RUN"), #__VA_ARGS__, __FILE__, __LINE__)
#define MUST(...) require((__VA_ARGS__) == 0, #__VA_ARGS__, __FILE__, __LINE__)
// Makes a call that is meant to fail, and forgets its error, as a careless program would.
#define IGNORE(...) ((void)(__VA_ARGS__), (void)cudaGetLastError())

// The driver's own functions, without linking to it.
inline void* driverFunction(const char* name) {
  void* function = nullptr;
  MUST(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
  EXPECT(function != nullptr);
  return function;
}
#define DRIVER(name) reinterpret_cast<decltype(&name)>(driverFunction(#name))

constexpr int kBlocks = 16;
constexpr int kThreads = 256;
constexpr int kCount = 1 << 14;
constexpr int kHalf = kCount / 2;
constexpr size_t kBytes = kCount * sizeof(int);

#define FOR_EACH(index, count) \
  for (int index = blockIdx.x * blockDim.x + threadIdx.x; index < (count); index += gridDim.x * blockDim.x)

__global__ void set(int* to, int value, int count = kCount) { FOR_EACH(index, count) to[index] = value; }

// `from` is not const, so that only what the kernel does can tell its input from its output.
__global__ void addOne(int* from, int* to, int count = kCount) { FOR_EACH(index, count) to[index] = from[index] + 1; }

// Keeps a stream busy for a third of a second or more, so that the work behind it is really pending.
__global__ void dawdle() {
  for (long long start = clock64(); clock64() - start < 700'000'000;) {
  }
}

inline int* deviceZeros(size_t bytes = kBytes) {
  int* memory;
  MUST(cudaMalloc(&memory, bytes));
  MUST(cudaMemset(memory, 0, bytes));
  MUST(cudaDeviceSynchronize());
  return memory;
}

inline int* pinnedInts(int value) {
  int* memory;
  MUST(cudaMallocHost(&memory, kBytes));
  std::fill_n(memory, kCount, value);
  return memory;
}

inline cudaStream_t newStream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  MUST(cudaStreamCreateWithFlags(&stream, flags));
  return stream;
}

inline cudaEvent_t newEvent(unsigned flags = cudaEventDisableTiming) {
  cudaEvent_t event;
  MUST(cudaEventCreateWithFlags(&event, flags));
  return event;
}

inline void follow(cudaStream_t follower, cudaStream_t leader) {
  cudaEvent_t event = newEvent();
  MUST(cudaEventRecord(event, leader));
  MUST(cudaStreamWaitEvent(follower, event));
}

inline void beginCapture(cudaStream_t stream) { MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal)); }

inline cudaGraph_t endCapture(cudaStream_t stream) {
  cudaGraph_t graph;
  MUST(cudaStreamEndCapture(stream, &graph));
  return graph;
}

inline cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  MUST(cudaGraphInstantiate(&executable, graph, 0));
  return executable;
}

// Waits for the GPU, and says whether each of these ints has this value.
inline bool holds(const int* memory, int value, int count = kCount) {
  std::vector<int> seen(count);
  MUST(cudaDeviceSynchronize());
  MUST(cudaMemcpy(seen.data(), memory, count * sizeof(int), cudaMemcpyDefault));
  return std::count(seen.begin(), seen.end(), value) == count;
}

int main(int count, char** words) {
  for (const Case& one : allCases) {
    if (count == 1 && one.isListed) printf("%s %s\n", one.name, one.finding);
    if (count == 1 || strcmp(one.name, words[1]) != 0) continue;
    one.run(count > 2);
    MUST(cudaDeviceSynchronize());
    EXPECT(cudaPeekAtLastError() == cudaSuccess || cudaPeekAtLastError() == cudaErrorNotReady);
    puts("done");
    return 0;
  }
  if (count > 1) fprintf(stderr, "There is no case %s.\n", words[1]);
  return count > 1 ? 2 : 0;
}
