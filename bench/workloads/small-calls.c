// Makes many small CUDA calls with no mistake in them, and prints how long they took. It needs no toolkit.
//
//   small-calls MIX driver|runtime FRAMES CALLS
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef void* Handle;
typedef struct {
  unsigned x, y, z;
} Sizes;

int cuInit(unsigned), cuDevicePrimaryCtxRetain(Handle*, int), cuCtxSetCurrent(Handle), cuCtxSynchronize(void);
int cuStreamCreate(Handle*, unsigned), cuEventCreate(Handle*, unsigned), cuMemAllocHost_v2(char**, size_t);
int cuModuleLoadData(Handle*, const void*), cuModuleGetFunction(Handle*, Handle, const char*);
int cuStreamBeginCapture_v2(Handle, int), cuStreamEndCapture(Handle, Handle*);
int cuGraphInstantiateWithFlags(Handle*, Handle, uint64_t);
int cuMemAlloc_v2(char**, size_t), cudaMalloc(char**, size_t), cuMemFree_v2(char*), cudaFree(char*);
int cuMemAllocAsync(char**, size_t, Handle), cudaMallocAsync(char**, size_t, Handle);
int cuMemFreeAsync(char*, Handle), cudaFreeAsync(char*, Handle);
int cuMemsetD8Async(char*, unsigned char, size_t, Handle), cudaMemsetAsync(char*, int, size_t, Handle);
int cuMemcpyAsync(char*, char*, size_t, Handle), cudaMemcpyAsync(char*, char*, size_t, int, Handle);
int cuEventRecord(Handle, Handle), cudaEventRecord(Handle, Handle);
int cuStreamWaitEvent(Handle, Handle, unsigned), cudaStreamWaitEvent(Handle, Handle, unsigned);
int cuStreamSynchronize(Handle), cudaStreamSynchronize(Handle);
int cuGraphLaunch(Handle, Handle), cudaGraphLaunch(Handle, Handle);
int cuLaunchKernel(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
                   void**);
int cudaLaunchKernel(const void*, Sizes, Sizes, void**, size_t, Handle);
Handle __cudaRegisterFatBinary(const void*);
void __cudaRegisterFatBinaryEnd(Handle);
void __cudaRegisterFunction(Handle, const void*, const char*, const char*, int, void*, void*, void*, void*, void*);

enum { kBytes = 256, kBufferBytes = 4096, kNonBlocking = 1, kNoTiming = 2, kInferDirection = 4 };

static const char kPtx[] =
    ".version 8.0\n.target sm_75\n.address_size 64\n"
    ".visible .entry add(.param .u64 sum, .param .u64 left, .param .u64 right) {\n"
    "  .reg .b64 %rd<3>; .reg .f32 %f<3>;\n"
    "  ld.param.u64 %rd0, [sum]; ld.param.u64 %rd1, [left]; ld.param.u64 %rd2, [right];\n"
    "  ld.global.f32 %f1, [%rd1]; ld.global.f32 %f2, [%rd2]; add.f32 %f0, %f1, %f2; st.global.f32 [%rd0], %f0;\n"
    "  ret;\n}\n";

static int isRuntime;
static long calls;
static Handle stream, otherStream, event, otherEvent, kernel, graph;
static char *sum, *left, *right, *pinned;

static void count(int status, int line) {
  calls++;
  if (status) fprintf(stderr, "The call on line %d gave %d.\n", line, status), exit(1);
}
#define CALL(call) count(call, __LINE__)
#define EITHER(driver, runtime, ...) CALL(isRuntime ? runtime(__VA_ARGS__) : driver(__VA_ARGS__))

static void fill(void) {
  EITHER(cuMemsetD8Async, cudaMemsetAsync, left + calls * kBytes % kBufferBytes, 1, kBytes, stream);
}

static void copyFrom(char* from) {
  CALL(isRuntime ? cudaMemcpyAsync(right, from, kBytes, kInferDirection, stream)
                 : cuMemcpyAsync(right, from, kBytes, stream));
}
static void copy(void) { copyFrom(left); }

static void launch(void) {
  void* arguments[] = {&sum, &left, &right};
  CALL(isRuntime ? cudaLaunchKernel(launch, (Sizes){1, 1, 1}, (Sizes){64, 1, 1}, arguments, 0, stream)
                 : cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, stream, arguments, NULL));
}

static void events(void) {
  EITHER(cuEventRecord, cudaEventRecord, event, stream);
  EITHER(cuStreamWaitEvent, cudaStreamWaitEvent, otherStream, event, 0);
  EITHER(cuMemsetD8Async, cudaMemsetAsync, left, 2, kBytes, otherStream);
  EITHER(cuEventRecord, cudaEventRecord, otherEvent, otherStream);
  EITHER(cuStreamWaitEvent, cudaStreamWaitEvent, stream, otherEvent, 0);
}

static void await(void) { EITHER(cuStreamSynchronize, cudaStreamSynchronize, stream); }
static void syncs(void) { fill(), await(); }
static void upload(void) { pinned[0]++, copyFrom(pinned), await(); }
static void replay(void) { EITHER(cuGraphLaunch, cudaGraphLaunch, graph, stream); }

static void allocate(void) {
  char* memory;
  EITHER(cuMemAlloc_v2, cudaMalloc, &memory, kBytes);
  EITHER(cuMemFree_v2, cudaFree, memory);
}

static void allocateAsync(void) {
  char* memory;
  EITHER(cuMemAllocAsync, cudaMallocAsync, &memory, kBytes, stream);
  EITHER(cuMemFreeAsync, cudaFreeAsync, memory, stream);
}

static void mixed(void) { fill(), copy(), launch(), events(), allocateAsync(), replay(), upload(), allocate(); }

static const struct {
  const char* name;
  void (*step)(void);
} kMixes[] = {{"fills", fill},     {"copies", copy},   {"kernels", launch},       {"events", events},
              {"syncs", syncs},    {"graphs", replay}, {"allocations", allocate}, {"async-allocations", allocateAsync},
              {"uploads", upload}, {"mixed", mixed}};

// As nvcc's code does before main. The runtime knows the kernel by the address of `launch`.
static void registerKernel(void) {
  static const struct {
    uint32_t magic, version;
    const void *image, *unused;
  } wrapper = {0x466243b1, 1, kPtx, NULL};
  const Handle module = __cudaRegisterFatBinary(&wrapper);
  __cudaRegisterFunction(module, launch, "add", "add", -1, NULL, NULL, NULL, NULL, NULL);
  __cudaRegisterFatBinaryEnd(module);
}

static void setUp(void) {
  Handle context, module, captured;
  registerKernel();
  CALL(cuInit(0));
  CALL(cuDevicePrimaryCtxRetain(&context, 0));
  CALL(cuCtxSetCurrent(context));
  CALL(cuModuleLoadData(&module, kPtx));
  CALL(cuModuleGetFunction(&kernel, module, "add"));
  CALL(cuStreamCreate(&stream, kNonBlocking));
  CALL(cuStreamCreate(&otherStream, kNonBlocking));
  CALL(cuEventCreate(&event, kNoTiming));
  CALL(cuEventCreate(&otherEvent, kNoTiming));
  CALL(cuMemAllocHost_v2(&pinned, kBufferBytes));
  char** const buffers[] = {&sum, &left, &right};
  for (int index = 0; index < 3; index++) {
    CALL(cuMemAlloc_v2(buffers[index], kBufferBytes));
    CALL(cuMemsetD8Async(*buffers[index], 0, kBufferBytes, stream));
  }
  CALL(cuStreamBeginCapture_v2(stream, 0));
  fill(), copy(), launch();
  CALL(cuStreamEndCapture(stream, &captured));
  CALL(cuGraphInstantiateWithFlags(&graph, captured, 0));
  CALL(cuCtxSynchronize());
}

__attribute__((noinline)) static void repeatBelow(int frames, void (*step)(void), long wanted) {
  if (frames > 0) repeatBelow(frames - 1, step, wanted);
  while (calls < wanted) step();
}

static double secondsOn(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

int main(int given, char** words) {
  for (size_t index = 0; given == 5 && index < sizeof kMixes / sizeof *kMixes; index++) {
    if (strcmp(kMixes[index].name, words[1]) != 0) continue;
    isRuntime = strcmp(words[2], "runtime") == 0;
    setUp();
    calls = 0;
    const double start = secondsOn(CLOCK_MONOTONIC), cpuStart = secondsOn(CLOCK_PROCESS_CPUTIME_ID);
    repeatBelow(atoi(words[3]), kMixes[index].step, atol(words[4]));
    printf("{\"calls\": %ld, \"seconds\": %f, \"cpuSeconds\": %f}\n", calls, secondsOn(CLOCK_MONOTONIC) - start,
           secondsOn(CLOCK_PROCESS_CPUTIME_ID) - cpuStart);
    return cuCtxSynchronize();
  }
  fputs("Usage: small-calls MIX driver|runtime FRAMES CALLS\n", stderr);
  return 2;
}
