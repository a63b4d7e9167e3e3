// What no GPU at hand can show: a large card in little memory, and two cards.
#include <cuda_runtime.h>
#include <sys/resource.h>

#include <cstdio>
#include <string>

constexpr size_t kGiB = size_t{1} << 30;

__global__ void store(int* to) { *to = 1; }

int* allocated(size_t bytes = 4) {
  int* memory = nullptr;
  cudaMalloc(&memory, bytes);
  return memory;
}

void fillTheCard() {
  char *first = reinterpret_cast<char*>(allocated(39 * kGiB)), *second = reinterpret_cast<char*>(allocated(39 * kGiB));
  char end[4] = {};
  cudaMemset(first, 'a', 39 * kGiB);
  cudaMemcpy(first + 39 * kGiB - 2, "b", 1, cudaMemcpyDefault);
  cudaMemcpy(second, first, 39 * kGiB, cudaMemcpyDefault);
  cudaMemcpy(end, second + 39 * kGiB - 3, 3, cudaMemcpyDefault);
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%s, refused %d, small %d\n", end, !allocated(3 * kGiB), usage.ru_maxrss < 100 * 1024);
}

void allocateAgain() {
  int* first = allocated(1000);
  cudaFree(first);
  printf("%d\n", allocated(1000) == first);
}

void readDeviceMemory() {
  volatile int* memory = allocated(64);
  printf("%d\n", memory[2]);  // crashes on the device's
}

void readFreedMemory() {
  int* memory;
  cudaMallocHost(&memory, 4 << 20);
  cudaFreeHost(memory);
  printf("%d\n", *static_cast<volatile int*>(memory));  // crashes on the freed
}

void storeOnAnother(bool hasAccess) {
  int* memory = allocated();
  cudaSetDevice(1);
  if (hasAccess) cudaDeviceEnablePeerAccess(0, 0);
  store<<<1, 1>>>(memory);
  cudaDeviceSynchronize();
}

void destroyStream(bool isAfterReset) {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  isAfterReset ? cudaDeviceReset() : cudaStreamDestroy(stream);
  printf("%d\n", cudaStreamDestroy(stream) != cudaSuccess);
}

int main(int, char** words) {
  const std::string name = words[1];
  if (name == "fill-the-card") fillTheCard();
  if (name == "allocate-again") allocateAgain();
  if (name == "read-device-memory") readDeviceMemory();
  if (name == "read-freed-memory") readFreedMemory();
  if (name == "peer" || name == "no-peer") storeOnAnother(name == "peer");
  if (name == "destroy-twice" || name == "destroy-after-reset") destroyStream(name != "destroy-twice");
}
