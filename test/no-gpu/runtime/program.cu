// `PROGRAM CASE`. It is linked with relocatable device code to variable.cu.
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

extern __device__ int elsewhere;
__device__ int readElsewhere();
__global__ void store(int* target) { *target = readElsewhere(); }

struct Buffer {
  int* memory;
  const int status = cudaMalloc(&memory, sizeof(int));
  ~Buffer() { cudaFree(memory); }
} beforeMain;

void linked() {
  int value = 0;
  store<<<1, 1>>>(beforeMain.memory);
  cudaMemcpyFromSymbol(&value, elsewhere, sizeof value);
  printf("%d %d %d\n", beforeMain.status, value, cudaGetLastError());
}

// The legacy stream waits for another blocking stream. A thread's own stream does not.
void defaultStream() {
  cudaStream_t stream;
  int value;
  cudaStreamCreate(&stream);
  cudaMemsetAsync(beforeMain.memory, 0, sizeof(int), stream);
  cudaMemcpy(&value, beforeMain.memory, sizeof value, cudaMemcpyDeviceToHost);
}

void twoDevices() {
  int device = -1, value = 7, *far;
  cudaPointerAttributes attributes;
  cudaSetDevice(1);
  cudaDeviceEnablePeerAccess(0, 0);
  cudaMalloc(&far, sizeof value);
  cudaMemcpyToSymbol(elsewhere, &value, sizeof value);
  cudaMemcpy(far, &value, sizeof value, cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();
  cudaPointerGetAttributes(&attributes, far);
  std::thread([&] { cudaGetDevice(&device); }).join();
  cudaSetDevice(0);
  cudaMemcpyPeer(beforeMain.memory, 0, far, 1, sizeof value);
  int copied = 0;
  cudaMemcpy(&copied, beforeMain.memory, sizeof copied, cudaMemcpyDeviceToHost);
  cudaMemcpyFromSymbol(&value, elsewhere, sizeof value);
  printf("%d %d %d %d %d\n", attributes.device, device, copied, value, cudaGetLastError());
}

void threads() {
  const auto work = [] {
    int* memory;
    for (int round = 0; round < 100; round++) {
      cudaMallocAsync(&memory, sizeof(int), cudaStreamPerThread);
      store<<<1, 1, 0, cudaStreamPerThread>>>(memory);
      cudaFreeAsync(memory, cudaStreamPerThread);
    }
    cudaStreamSynchronize(cudaStreamPerThread);
    printf("%d", cudaGetLastError());
  };
  std::vector<std::thread> all;
  for (int index = 0; index < 8; index++) all.emplace_back(work);
  for (std::thread& each : all) each.join();
}

// Thrust and CUB choose their kernels by it.
void architecture() {
  cudaFuncAttributes attributes;
  cudaFuncGetAttributes(&attributes, store);
  printf("%d\n", attributes.ptxVersion);
}

void array() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaArray_t array;
  const int status = cudaMallocArray(&array, &format, 16);
  printf("%d %d %s\n", format.x, status, cudaGetErrorName(cudaGetLastError()));
}

int main(int, char** words) {
  const std::string name = words[1];
  if (name == "linked") linked();
  if (name == "default-stream") defaultStream();
  if (name == "two-devices") twoDevices();
  if (name == "threads") threads();
  if (name == "architecture") architecture();
  if (name == "array") array();
}
