// `PROGRAM` runs every section, `PROGRAM FILE` those of one file, and `PROGRAM FILE SECTION` one.
#include "harness.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace {

constexpr unsigned kMostSeconds = 20;

struct Section {
  std::string file, name;
  void (*run)();
};

std::vector<Section>& sections() {
  static std::vector<Section> all;
  return all;
}

unsigned char* patterned(void* memory, size_t bytes, int seed) {
  auto* first = static_cast<unsigned char*>(memory);
  for (size_t index = 0; index < bytes; index++) first[index] = seed + 7 * index;
  return first;
}

void runAlone(const Section& section) {
  printf("== %s %s\n", section.file.c_str(), section.name.c_str());
  if (fork() == 0) {
    alarm(kMostSeconds);
    section.run();
    exit(0);
  }
  int status;
  wait(&status);
  if (status) printf("ended with status %d\n", status);
}

}  // namespace

bool addSection(const char* file, const char* name, void (*run)()) {
  sections().push_back({std::filesystem::path(file).stem(), name, run});
  return true;
}

void require(int status, const char* call) {
  if (!status) return;
  printf("%s failed with %d\n", call, status);
  exit(9);
}

void sayBytes(const char* what, const void* host, size_t bytes) {
  const auto* first = static_cast<const unsigned char*>(host);
  uint32_t hash = 0;
  for (size_t index = 0; index < bytes; index++) hash = (hash + first[index] + 1) * 0x01000193;
  printf("%s -> %zu bytes, hash %08x:", what, bytes, hash);
  for (size_t index = 0; index < std::min<size_t>(bytes, 12); index++) printf(" %02x", first[index]);
  puts("");
}

void sayDeviceBytes(const char* what, CUdeviceptr address, size_t bytes) {
  std::vector<unsigned char> copy(bytes);
  MUST(cuCtxSynchronize());
  MUST(cuMemcpy(addressOf(copy.data()), address, bytes));
  sayBytes(what, copy.data(), bytes);
}

CUcontext start() {
  CUcontext context;
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&context, 0));
  MUST(cuCtxSetCurrent(context));
  return context;
}

CUstream newStream(unsigned flags) {
  CUstream stream;
  MUST(cuStreamCreate(&stream, flags));
  return stream;
}

CUevent newEvent(unsigned flags) {
  CUevent event;
  MUST(cuEventCreate(&event, flags));
  return event;
}

unsigned char* pageableBytes(size_t bytes, int seed) { return patterned(malloc(bytes), bytes, seed); }

unsigned char* pinnedBytes(size_t bytes, int seed) {
  void* memory;
  MUST(cuMemAllocHost(&memory, bytes));
  return patterned(memory, bytes, seed);
}

CUdeviceptr deviceBytes(size_t bytes, int seed) {
  CUdeviceptr address;
  unsigned char* source = pageableBytes(bytes, seed);
  MUST(cuMemAlloc(&address, bytes));
  MUST(cuMemcpyHtoD(address, source, bytes));
  MUST(cuStreamSynchronize(nullptr));
  free(source);
  return address;
}

Gate::Gate(CUstream stream) {
  const auto hold = [](void* isOpen) {
    while (!*static_cast<std::atomic<bool>*>(isOpen)) usleep(200);
  };
  MUST(cuLaunchHostFunc(stream, hold, isOpen_));
}

int main(int count, char** words) {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const Section& section : sections())
    if ((count < 2 || section.file == words[1]) && (count < 3 || section.name == words[2])) runAlone(section);
}
