// cuFunc* and cuKernel*.
#include "attributes.h"

#include <algorithm>

#include "../entry/entry.h"

namespace nogpu {
namespace {

constexpr int kPlainSharedBytes = 48 << 10, kMostSharedBytes = 227 << 10;
// Nothing is compiled, so this is made up. It is low enough that registers never limit a launch.
constexpr int kUsualRegisters = 32;
constexpr int kArchitecture = 90, kLoaded = 1;

int defaultOf(const Kernel& kernel, int attribute) {
  require(attribute >= 0 && attribute < kFunctionAttributeCount);
  switch (attribute) {
    case kMostThreads:
      return kernel.mostThreads ? std::min<uint64_t>(kernel.mostThreads, kMostBlockThreads) : kMostBlockThreads;
    case kStaticSharedBytes: return kernel.sharedBytes;
    case kConstantBytes: return kernel.constantBytes;
    case kRegisters: return kUsualRegisters;
    case kPtxVersion: return kernel.architecture ? kernel.architecture : kArchitecture;
    case kBinaryVersion: return kArchitecture;
    case kMostDynamicSharedBytes: return kPlainSharedBytes - std::min<uint64_t>(kernel.sharedBytes, kPlainSharedBytes);
    case kSharedCarveout: return -1;
    default: return 0;
  }
}

int attributeOf(const LibraryKernel& kernel, const Device& device, int attribute) {
  const auto settings = kernel.settings.find(&device);
  const bool isSet = settings != kernel.settings.end() && settings->second.count(attribute);
  return isSet ? settings->second.at(attribute) : defaultOf(kernel.kernel(), attribute);
}

void set(Settings& settings, const Kernel& kernel, int attribute, int value) {
  switch (attribute) {
    case kMostDynamicSharedBytes: require(value >= 0 && value + kernel.sharedBytes <= kMostSharedBytes); break;
    case kSharedCarveout: require(value >= -1 && value <= 100); break;
    case kClusterWidth:
    case kClusterHeight:
    case kClusterDepth: require(value >= 0); break;
    case kAllowsLargeClusters: value = value != 0; break;
    case kClusterPolicy: require(value >= 0 && value <= 2); break;
    default: throw kInvalidValue;
  }
  settings[attribute] = value;
}

void describeParameter(const Kernel& kernel, size_t index, size_t* offset, size_t* bytes) {
  require(index < kernel.offsets.size());
  given(offset) = kernel.offsets[index];
  storeIfAsked(bytes, kernel.sizes[index]);
}

void checkCacheConfig(int config) { require(config >= 0 && config <= 3); }

}  // namespace

// A value set on the CUfunction overrides one set on its CUkernel.
int attributeOf(const Function& function, int attribute) {
  const auto own = function.settings.find(attribute);
  if (own != function.settings.end()) return own->second;
  const Module& module = *function.module;
  const LibraryKernel* kernel = module.library ? module.library->kernels[function.index] : nullptr;
  return kernel ? attributeOf(*kernel, *module.context->device, attribute) : defaultOf(*function.kernel, attribute);
}

DRIVER_CALL(cuFuncGetAttribute, int* value, int attribute, Handle function) {
  given(value) = attributeOf(functionAt(function), attribute);
}

DRIVER_CALL(cuFuncSetAttribute, Handle handle, int attribute, int value) {
  Function& function = functionAt(handle);
  set(function.settings, *function.kernel, attribute, value);
}

DRIVER_CALL(cuFuncSetCacheConfig, Handle function, int config) {
  functionAt(function);
  checkCacheConfig(config);
}

DRIVER_CALL(cuFuncSetSharedMemConfig, Handle function, int config) {
  functionAt(function);
  require(config >= 0 && config <= 2);
}

DRIVER_CALL(cuFuncGetModule, Handle* module, Handle function) { given(module) = functionAt(function).module->handle; }
DRIVER_CALL(cuFuncGetName, const char** name, Handle function) {
  require(function);
  given(name) = functionAt(function).kernel->name.c_str();
}
DRIVER_CALL(cuFuncGetParamCount, Handle function, size_t* count) {
  given(count) = functionAt(function).kernel->sizes.size();
}

DRIVER_CALL(cuFuncGetParamInfo, Handle function, size_t index, size_t* offset, size_t* bytes) {
  describeParameter(*functionAt(function).kernel, index, offset, bytes);
}

DRIVER_CALL(cuFuncLoad, Handle function) { functionAt(function); }

DRIVER_CALL(cuFuncIsLoaded, int* state, Handle function) {
  functionAt(function);
  given(state) = kLoaded;
}

DRIVER_CALL(cuKernelGetAttribute, int* value, int attribute, Handle kernel, int device) {
  given(value) = attributeOf(kernelAt(kernel), deviceAt(device), attribute);
}

DRIVER_CALL(cuKernelSetAttribute, int attribute, int value, Handle handle, int device) {
  LibraryKernel& kernel = kernelAt(handle);
  set(kernel.settings[&deviceAt(device)], kernel.kernel(), attribute, value);
}

DRIVER_CALL(cuKernelSetCacheConfig, Handle kernel, int config, int device) {
  kernelAt(kernel);
  deviceAt(device);
  checkCacheConfig(config);
}

DRIVER_CALL(cuKernelGetFunction, Handle* function, Handle kernel) {
  given(function) = functionIn(currentContext(), kernelAt(kernel)).handle;
}

DRIVER_CALL(cuKernelGetLibrary, Handle* library, Handle kernel) { given(library) = kernelAt(kernel).library->handle; }
DRIVER_CALL(cuKernelGetName, const char** name, Handle kernel) {
  require(kernel);
  given(name) = kernelAt(kernel).kernel().name.c_str();
}
DRIVER_CALL(cuKernelGetParamCount, Handle kernel, size_t* count) {
  given(count) = kernelAt(kernel).kernel().sizes.size();
}

DRIVER_CALL(cuKernelGetParamInfo, Handle kernel, size_t index, size_t* offset, size_t* bytes) {
  describeParameter(kernelAt(kernel).kernel(), index, offset, bytes);
}

}  // namespace nogpu
