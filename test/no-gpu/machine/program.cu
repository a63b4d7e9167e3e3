// What only the stand-ins do: a large card in little memory, two cards, and kernels that are read and not run.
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
  int word = 1;
  cudaMemset(first, 1, 1000);
  cudaFree(first);
  int* second = allocated(1000);
  store<<<1, 1>>>(second);
  cudaMemcpy(&word, second, sizeof word, cudaMemcpyDefault);
  printf("same %d, holds %d", second == first, word);
  int* third = allocated(1000);
  cudaMemset(third, 1, 1);
  store<<<1, 1>>>(third);
  cudaMemcpy(&word, third, 1, cudaMemcpyDefault);
  printf(", keeps %d\n", word);
}

void readDeviceMemory() {
  volatile int* memory = allocated(64);
  printf("%d\n", memory[2]);  // crashes on the device's
}

void readFreedMemory(size_t bytes) {
  int* memory;
  cudaMallocHost(&memory, bytes);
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

__device__ int array[64];
__global__ void storeInArray() { array[threadIdx.x] = 1; }

void raceOnArray() {
  for (cudaStream_t stream : {cudaStream_t{}, cudaStream_t{}}) {
    cudaStreamCreate(&stream);
    storeInArray<<<1, 64, 0, stream>>>();
  }
}

__global__ void storeThrough(int** table) { *table[threadIdx.x] = 1; }

void storeThroughStaleTable() {
  int *buffers[] = {allocated(), allocated()}, **table = reinterpret_cast<int**>(allocated(sizeof buffers));
  cudaMemcpy(table, buffers, sizeof buffers, cudaMemcpyDefault);
  cudaFree(buffers[0]);
  storeThrough<<<1, 2>>>(table);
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
  if (name == "read-freed-pages") readFreedMemory(4 << 20);
  if (name == "read-freed-bytes") readFreedMemory(64);
  if (name == "array") raceOnArray();
  if (name == "freed-in-table") storeThroughStaleTable();
  if (name == "peer" || name == "no-peer") storeOnAnother(name == "peer");
  if (name == "destroy-twice" || name == "destroy-after-reset") destroyStream(name != "destroy-twice");
}
