#include "launch.h"

#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "attributes.h"

namespace nogpu {
namespace {

constexpr uint32_t kMostSizes[6] = {0x7fffffff, 65535, 65535, 1024, 1024, 64};

uint64_t productOf(const uint32_t* sizes) { return uint64_t{sizes[0]} * sizes[1] * sizes[2]; }

void checkSizes(const Function& function, const uint32_t (&sizes)[7]) {
  for (int axis = 0; axis < 6; axis++) require(sizes[axis] > 0 && sizes[axis] <= kMostSizes[axis]);
  require(productOf(sizes + 3) <= uint64_t(attributeOf(function, kMostThreads)));
  require(sizes[6] == 0 || sizes[6] <= uint32_t(attributeOf(function, kMostDynamicSharedBytes)));
}

// `extra` is a list of keys and values, which gives all the parameters in one buffer.
void copyBuffer(std::vector<char>& arguments, void** extra) {
  const void* buffer = nullptr;
  const size_t* bytes = nullptr;
  for (; extra[0]; extra += 2) {
    const auto key = reinterpret_cast<uintptr_t>(extra[0]);
    require(key == abi::kBufferKey || key == abi::kBufferSizeKey);
    if (key == abi::kBufferKey) buffer = extra[1];
    if (key == abi::kBufferSizeKey) bytes = static_cast<const size_t*>(extra[1]);
  }
  if (arguments.empty() && !(bytes && *bytes)) return;
  require(buffer && bytes && *bytes > 0);
  require(*bytes <= arguments.size(), kLaunchOutOfResources);
  memcpy(arguments.data(), buffer, *bytes);
}

KernelLaunch launchOf(const Context& context, const Function& function, const uint32_t (&sizes)[7], void** parameters,
                      void** extra) {
  require(function.module->context == &context, kInvalidHandle);
  checkSizes(function, sizes);
  const Kernel& kernel = *function.kernel;
  KernelLaunch launch = {function.handle, {}, function.kernel, std::vector<char>(kernel.argumentBytes)};
  memcpy(launch.sizes, sizes, sizeof sizes);
  if (extra && extra[0]) {
    require(!parameters);
    copyBuffer(launch.arguments, extra);
    return launch;
  }
  for (size_t index = 0; index < kernel.sizes.size(); index++) {
    require(parameters && parameters[index]);
    if (kernel.sizes[index]) memcpy(&launch.arguments[kernel.offsets[index]], parameters[index], kernel.sizes[index]);
  }
  return launch;
}

KernelLaunch checkedLaunch(Context& context, const FullLaunchConfig& config, Handle handle, void** parameters,
                           void** extra, bool isCooperative) {
  const Function& function = functionOrKernel(context, handle);
  KernelLaunch work = launchOf(context, function, config.sizes, parameters, extra);
  clusterBlocks(function, config);
  if (isCooperative) {
    const uint64_t resident = residentBlocks(function, productOf(config.sizes + 3), config.sizes[6]);
    require(productOf(config.sizes) <= resident * kProcessors, kCooperativeLaunchTooLarge);
  }
  return work;
}

void launch(const FullLaunchConfig& config, Handle handle, void** parameters, void** extra, bool isCooperative) {
  const auto stream = streamAt(config.stream);
  Context& context = *stream->context;
  KernelLaunch work = ruiningOnFailure(
      *stream, [&] { return checkedLaunch(context, config, handle, parameters, extra, isCooperative); });
  if (isCapturing(*stream)) return capture(*stream, std::move(work));
  announce(work, context, 0);
  enqueue(*stream, {});
}

}  // namespace

const std::vector<size_t>& KernelLaunch::offsets() const { return kernel->offsets; }

KernelLaunch launchOf(Context& context, Handle function, const uint32_t (&sizes)[7], void** parameters, void** extra) {
  return launchOf(context, functionOrKernel(context, function), sizes, parameters, extra);
}

DRIVER_CALL(cuLaunchKernel, Handle function, uint32_t gridX, uint32_t gridY, uint32_t gridZ, uint32_t blockX,
            uint32_t blockY, uint32_t blockZ, uint32_t sharedBytes, Handle stream, void** parameters, void** extra) {
  launch({{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes}, stream, nullptr, 0}, function, parameters, extra,
         false);
}

DRIVER_CALL(cuLaunchCooperativeKernel, Handle function, uint32_t gridX, uint32_t gridY, uint32_t gridZ, uint32_t blockX,
            uint32_t blockY, uint32_t blockZ, uint32_t sharedBytes, Handle stream, void** parameters) {
  launch({{gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes}, stream, nullptr, 0}, function, parameters,
         nullptr, true);
}

DRIVER_CALL(cuLaunchKernelEx, const FullLaunchConfig* config, Handle function, void** parameters, void** extra) {
  const uint32_t* isCooperative = given(config).valuesOf(FullLaunchConfig::Attribute::kCooperative);
  launch(*config, function, parameters, extra, isCooperative && *isCooperative);
}

}  // namespace nogpu
