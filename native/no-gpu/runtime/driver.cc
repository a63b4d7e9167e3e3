// Finds the driver and its functions, for this library and for the program.
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "entry.h"

namespace cudart {
namespace {

// The newest release whose symbols are all here.
constexpr int kRuntimeVersion = CUDA_MAJOR == 12 ? 12090 : 13020;
constexpr uint64_t kDefaultStreams = 0, kPerThreadStreams = 2;

// The stand-in is looked for beside this file first, since a program may have overwritten LD_LIBRARY_PATH.
void* openDriver() {
  Dl_info self;
  char folder[PATH_MAX], path[PATH_MAX + 32];
  if (dladdr(&kRuntimeVersion, &self) && realpath(self.dli_fname, folder)) {
    *strrchr(folder, '/') = 0;
    snprintf(path, sizeof path, "%s/libmemtwin-cuda.so", folder);
    if (void* standIn = dlopen(path, RTLD_NOW)) return standIn;
  }
  return dlopen("libcuda.so.1", RTLD_NOW);
}

// No lock is held around dlopen: a library's constructor may call here while its thread holds the loader's.
void* driverLibrary() {
  static void* opened;
  void* library = __atomic_load_n(&opened, __ATOMIC_ACQUIRE);
  if (!library) __atomic_store_n(&opened, library = openDriver(), __ATOMIC_RELEASE);
  return library;
}

void* findInDriver(const char* name, const char* ending) {
  char symbol[128];
  snprintf(symbol, sizeof symbol, "%s%s", name, ending);
  return driverLibrary() ? dlsym(driverLibrary(), symbol) : nullptr;
}

Status findEntryPoint(const char* name, void** function, int version, uint64_t flags, int* outcome) {
  if (flags == kDefaultStreams && isPerThreadCall) flags = kPerThreadStreams;
  return DRIVER(cuGetProcAddress_v2, name, function, version, flags, outcome);
}

}  // namespace

__thread bool isPerThreadCall;

void* DriverFunction::address() {
  void* function = __atomic_load_n(&found[isPerThreadCall], __ATOMIC_ACQUIRE);
  if (function) return function;
  if (isPerThreadCall) function = findInDriver(name, "_ptsz");
  if (isPerThreadCall && !function) function = findInDriver(name, "_ptds");
  if (!function) function = findInDriver(name, "");
  __atomic_store_n(&found[isPerThreadCall], function, __ATOMIC_RELEASE);
  return function;
}

Status whyMissing() { return driverLibrary() ? kCallRequiresNewerDriver : kInsufficientDriver; }

Status unsupported(const char* call, const char* what) {
  if (void* tell = findInDriver("memtwinUnsupported", ""))
    reinterpret_cast<void (*)(const char*, const char*)>(tell)(call, what);
  return kNotSupported;
}

LONE_CALL(cudaRuntimeGetVersion, int* version) {
  if (!version) return kInvalidValue;
  *version = kRuntimeVersion;
  return kSuccess;
}

FORWARD(LONE_CALL, cudaDriverGetVersion, cuDriverGetVersion, 1)

DEFINE_CALL(cudaGetDriverEntryPoint, kDriver, STREAM_TWIN, const char* name, void** function, uint64_t flags,
            int* outcome) {
  int version;
  TRY(DRIVER(cuDriverGetVersion, &version));
  return findEntryPoint(name, function, version < kRuntimeVersion ? version : kRuntimeVersion, flags, outcome);
}

DEFINE_CALL(cudaGetDriverEntryPointByVersion, kDriver, STREAM_TWIN, const char* name, void** function, int version,
            uint64_t flags, int* outcome) {
  return findEntryPoint(name, function, version, flags, outcome);
}

}  // namespace cudart
