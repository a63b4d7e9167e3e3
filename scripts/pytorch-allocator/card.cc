// As much of CUDA as PyTorch's allocator calls. It hands out addresses, and holds no bytes.
#include "card.h"

#include <dlfcn.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <random>

Card card;

namespace {

constexpr int OUT_OF_MEMORY = 2;
constexpr int NOT_READY = 600;
constexpr size_t PAGE_BYTES = 2 << 20;
constexpr uintptr_t MIDDLE_ADDRESS = 0x600000000000;

// A stream's work ends only when something waits for it, so the script decides when a delayed free completes.
struct Stream {
  uint64_t issued = 0;
  uint64_t completed = 0;
  bool capturing = false;
};

struct Event {
  uintptr_t stream = 0;
  uint64_t position = 0;
};

std::map<uintptr_t, Stream> streams;
std::map<uintptr_t, size_t> heldBytes;
size_t usedBytes = 0;

size_t freeBytes() { return card.totalBytes - card.takenBytes - usedBytes; }

uintptr_t newAddress(size_t bytes) {
  static uintptr_t lowest = MIDDLE_ADDRESS, highest = MIDDLE_ADDRESS;
  static std::mt19937 coin;
  bytes = (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
  const bool down = card.order == 'd' || (card.order == 'm' && coin() % 2);
  return down ? lowest -= bytes : (highest += bytes) - bytes;
}

int hold(uintptr_t key, size_t bytes) {
  usedBytes += heldBytes[key] = bytes;
  return 0;
}

int release(uintptr_t key) {
  usedBytes -= heldBytes[key];
  heldBytes.erase(key);
  return 0;
}

template <typename Value>
int answer(Value* out, Value value) {
  if (out) *out = value;
  return 0;
}

}  // namespace

#define DOES_NOTHING(name) \
  int name() { return 0; }

extern "C" {

int cudaMalloc(uintptr_t* address, size_t bytes) {
  return bytes > freeBytes() ? OUT_OF_MEMORY : hold(*address = newAddress(bytes), bytes);
}
int cudaFree(uintptr_t address) { return release(address); }
int cudaMemGetInfo(size_t* free, size_t* total) { return answer(free, freeBytes()) + answer(total, card.totalBytes); }

int cuMemAddressReserve(uintptr_t* address, size_t bytes) { return answer(address, newAddress(bytes)); }
int cuMemCreate(uintptr_t* handle, size_t bytes) {
  static uintptr_t handles = 0;
  return bytes > freeBytes() ? OUT_OF_MEMORY : hold(*handle = ++handles, bytes);
}
int cuMemRelease(uintptr_t handle) { return release(handle); }

int cudaEventCreateWithFlags(Event** event) { return answer(event, new Event); }
int cudaEventRecord(Event* event, uintptr_t stream) { return answer(event, {stream, ++streams[stream].issued}); }
int cudaEventQuery(Event* event) { return streams[event->stream].completed >= event->position ? 0 : NOT_READY; }
int cudaEventSynchronize(Event* event) {
  return cudaEventQuery(event) ? answer(&streams[event->stream].completed, event->position) : 0;
}
int cudaStreamSynchronize(uintptr_t stream) { return answer(&streams[stream].completed, streams[stream].issued); }
int cudaDeviceSynchronize() {
  for (auto& entry : streams) cudaStreamSynchronize(entry.first);
  return 0;
}

int cudaStreamBeginCapture(uintptr_t stream) { return answer(&streams[stream].capturing, true); }
int cudaStreamEndCapture(uintptr_t stream) { return answer(&streams[stream].capturing, false); }
int cudaStreamIsCapturing(uintptr_t stream, int* status) { return answer<int>(status, streams[stream].capturing); }

int cudaGetDeviceCount(int* count) { return answer(count, 1); }
int cudaGetDevice(int* device) { return answer(device, 0); }
int cudaDriverGetVersion(int* version) { return answer(version, 13000); }
int cuDeviceGetAttribute(int* value) { return answer(value, 0); }
int cudaDeviceGetStreamPriorityRange(int* least, int* greatest) { return answer(least, 0) + answer(greatest, -3); }
int cudaGetDeviceProperties(char* properties) {
  constexpr size_t TOTAL_BYTES_OFFSET = 288;  // The same in CUDA 11 to 13, unlike the fields after it.
  std::memset(properties, 0, TOTAL_BYTES_OFFSET);
  return answer(reinterpret_cast<size_t*>(properties + TOTAL_BYTES_OFFSET), card.totalBytes);
}
int cudaGetDeviceProperties_v2(char* properties) { return cudaGetDeviceProperties(properties); }
int nvmlDeviceGetComputeRunningProcesses(void*, unsigned* count) { return answer(count, 0u); }
const char* cudaGetErrorString() { return "an error of the pretended card"; }

int cudaGetDriverEntryPoint(const char* name, void** function, uint64_t, int* status) {
  return answer(function, dlsym(RTLD_DEFAULT, name)) + answer(status, 0);
}
int cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned, uint64_t flags, int* status) {
  return cudaGetDriverEntryPoint(name, function, flags, status);
}

DOES_NOTHING(cudaSetDevice)
DOES_NOTHING(cudaGetLastError)
DOES_NOTHING(cudaEventDestroy)
DOES_NOTHING(cudaThreadExchangeStreamCaptureMode)
DOES_NOTHING(cuMemAddressFree)
DOES_NOTHING(cuMemMap)
DOES_NOTHING(cuMemUnmap)
DOES_NOTHING(cuMemSetAccess)
DOES_NOTHING(nvmlInit_v2)
DOES_NOTHING(nvmlDeviceGetHandleByPciBusId_v2)
}
