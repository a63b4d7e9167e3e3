#include "entry.h"
#include "lock.h"

namespace cudart {
namespace {

constexpr int kMostDevices = 256;
constexpr unsigned kScheduling = 7, kMapsHost = 8, kDeviceFlags = 0xff, kFlagsAreValid = 1;

struct Primary {
  // It stays the same after a reset.
  Handle context;
  bool isRetained;
};

pthread_mutex_t primariesLock = PTHREAD_MUTEX_INITIALIZER;
Primary primaries[kMostDevices];
int deviceCount;

// The device of a thread that has no context.
__thread int chosenDevice;
// The id of the context that this thread last prepared for use. A reset gives a context a new id.
__thread uint64_t knownContext = UINT64_MAX;

// -1 if it is not a primary context that the runtime has used.
int deviceOfPrimary(Handle context) {
  const Held held(primariesLock);
  for (int device = 0; context && device < kMostDevices; device++)
    if (primaries[device].context == context) return device;
  return -1;
}

bool isActive(int device) {
  unsigned flags;
  int active = 0;
  DRIVER(cuDevicePrimaryCtxGetState, device, &flags, &active);
  return active;
}

// The caller holds the lock.
void letGo(int device) {
  if (primaries[device].isRetained) DRIVER(cuDevicePrimaryCtxRelease_v2, device);
  primaries[device].isRetained = false;
}

Status enter(int device) {
  Handle context;
  TRY(primaryContext(device, context));
  TRY(DRIVER(cuCtxSetCurrent, context));
  chosenDevice = device;
  return kSuccess;
}

// If the program made a primary context current, the runtime retains it too, so it survives the program's release.
Status adopt(Handle context) {
  int device = deviceOfPrimary(context);
  Handle primary;
  if (device >= 0) return primaryContext(device, primary);
  TRY(currentDevice(device));
  if (!isActive(device)) return kSuccess;
  TRY(DRIVER(cuDevicePrimaryCtxRetain, &primary, device));
  const Status status = primary == context ? primaryContext(device, primary) : kSuccess;
  DRIVER(cuDevicePrimaryCtxRelease_v2, device);
  return status;
}

Status setFlags(int device, unsigned flags) {
  const unsigned scheduling = flags & kScheduling;
  if (flags & ~kDeviceFlags || scheduling & (scheduling - 1)) return kInvalidValue;
  return DRIVER(cuDevicePrimaryCtxSetFlags_v2, device, flags & ~kMapsHost);
}

Status resetDevice() {
  const Handle context = currentContext();
  if (!context) return kSuccess;
  if (deviceOfPrimary(context) < 0) adopt(context);
  const int device = deviceOfPrimary(context);
  if (device < 0) return kSuccess;
  const Held held(primariesLock);
  TRY(DRIVER(cuDevicePrimaryCtxReset_v2, device));
  letGo(device);
  return kSuccess;
}

}  // namespace

Status initialize() {
  if (__atomic_load_n(&deviceCount, __ATOMIC_ACQUIRE)) return kSuccess;
  int count;
  TRY(DRIVER(cuInit, 0));
  TRY(DRIVER(cuDeviceGetCount, &count));
  __atomic_store_n(&deviceCount, count < kMostDevices ? count : kMostDevices, __ATOMIC_RELEASE);
  return count ? kSuccess : kNoDevice;
}

Status checkDevice(int device) {
  return device >= 0 && device < __atomic_load_n(&deviceCount, __ATOMIC_ACQUIRE) ? kSuccess : kInvalidDevice;
}

Handle currentContext() {
  Handle context = nullptr;
  DRIVER(cuCtxGetCurrent, &context);
  return context;
}

Status currentDevice(int& device) {
  const Status status = DRIVER(cuCtxGetDevice, &device);
  if (status == kSuccess) return status;
  const Handle context = currentContext();
  device = context ? deviceOfPrimary(context) : chosenDevice;
  return device >= 0 ? kSuccess : status;
}

Status primaryContext(int device, Handle& context) {
  TRY(checkDevice(device));
  const Held held(primariesLock);
  Primary& primary = primaries[device];
  // The program may have reset it through the driver.
  if (primary.isRetained && !isActive(device)) letGo(device);
  if (!primary.isRetained) TRY(DRIVER(cuDevicePrimaryCtxRetain, &primary.context, device));
  primary.isRetained = true;
  context = primary.context;
  return kSuccess;
}

Status useContext() {
  TRY(initialize());
  uint64_t number;
  if (DRIVER(cuCtxGetId, nullptr, &number) == kSuccess && number == knownContext) return kSuccess;
  const Handle context = currentContext();
  TRY(context ? adopt(context) : enter(chosenDevice));
  return DRIVER(cuCtxGetId, nullptr, &knownContext);
}

DEVICE_CALL(cudaSetDevice, int device) { return enter(device); }
DEVICE_CALL(cudaGetDevice, int* device) { return device ? currentDevice(*device) : kInvalidValue; }
DEVICE_CALL(cudaDeviceReset) { return resetDevice(); }
#if CUDA_MAJOR == 12
DEVICE_CALL(cudaThreadExit) { return resetDevice(); }
#endif

LONE_CALL(cudaGetDeviceCount, int* count) {
  if (!count) return kInvalidValue;
  *count = 0;
  TRY(initialize());
  return DRIVER(cuDeviceGetCount, count);
}

DEVICE_CALL(cudaInitDevice, int device, unsigned deviceFlags, unsigned flags) {
  Handle context;
  TRY(checkDevice(device));
  if (flags & kFlagsAreValid) TRY(setFlags(device, deviceFlags));
  return primaryContext(device, context);
}

// No device here is ever busy, so the first of the list is taken.
DEVICE_CALL(cudaSetValidDevices, const int* devices, int count) {
  if (count < 0 || (count && (!devices || checkDevice(count - 1)))) return kInvalidValue;
  for (int index = 0; index < count; index++) TRY(checkDevice(devices[index]));
  chosenDevice = count ? devices[0] : 0;
  return kSuccess;
}

DEVICE_CALL(cudaSetDeviceFlags, unsigned flags) {
  int device;
  TRY(currentDevice(device));
  TRY(setFlags(device, flags));
  return useContext();
}

DEVICE_CALL(cudaGetDeviceFlags, unsigned* flags) {
  if (!flags) return kInvalidValue;
  int device, active;
  TRY(currentDevice(device));
  if (DRIVER(cuCtxGetFlags, flags)) TRY(DRIVER(cuDevicePrimaryCtxGetState, device, flags, &active));
  *flags |= kMapsHost;
  return kSuccess;
}

}  // namespace cudart
