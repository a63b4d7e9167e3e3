// The recorder's entry for the real driver, which loads it since CUDA_INJECTION64_PATH names it.
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <mutex>

#include "calls/call.h"
#include "kernels/modules.h"
#include "kernels/parameters.h"
#include "log/start-failure.h"
#include "places/places.h"
#include "process.h"

namespace recorder {
namespace {

using namespace sanitizer;

Handle subscriber;
std::atomic<bool> hasStarted{false};

void onLaunch(const LaunchData& kernel, Handle node) {
  if (isInOwnCall()) return;
  Call* call = currentCall();
  if (call && call->startsProgramsKernels) call->launch.label(kernel, node);
  if (call) return;
  meter::leaveUnmeasured(kernel);
  static Shape hidden(calls, "hidden-launch thread place");
  hidden.write({thisThread(), currentPlace()}, {}, kernel.name ? kernel.name : "");
}

void onMemory(const MemoryData& memory, bool isMade) {
  // Frees in the recorder's own calls do count: an unload that was put off frees the program's variables there.
  if ((isMade && isInOwnCall()) || isInMemoryCall()) return;
  onDriverMemory(memory.context, memory.address, memory.bytes, memory.flags & kIsManaged, isMade);
}

// The library also sends events that were not asked for.
void onResource(uint32_t event, const void* data) {
  const auto* module = static_cast<const ModuleData*>(data);
  if (event == kContextStarted) meter::startContext(static_cast<const ContextData*>(data)->context);
  if (event == kContextEnding) onContextEnding(static_cast<const ContextData*>(data)->context);
  if (event == kModuleLoaded && !meter::isPreparingOnThisThread()) modules::add(*module);
  if (event == kModuleUnloading) modules::remove(module->module), forgetKernels();
  if (event == kDeviceMemoryMade || event == kDeviceMemoryFreed)
    onMemory(*static_cast<const MemoryData*>(data), event == kDeviceMemoryMade);
}

void onEvent(Domain domain, uint32_t event, const void* data) {
  if (domain == kDriverApi) {
    if (onDriverCall(event, *static_cast<const CallData*>(data))) return;
    static std::mutex switchLock;
    const std::lock_guard held(switchLock);
    return void(sanitizerEnableCallback(0, subscriber, domain, event));
  }
  watch::enterDriver();
  if (domain == kResource) onResource(event, data);
  if (domain == kLaunch && event == kLaunchBegins) onLaunch(*static_cast<const LaunchData*>(data), 0);
  const auto* node = static_cast<const NodeLaunchData*>(data);
  if (domain == kGraphs && event == kNodeLaunchBegins && node->type == driver::kKernelNode)
    onLaunch(node->kernel, node->node);
  watch::leaveDriver();
}

// A forked child has no GPU, and the recorder's locks may be held there by threads that were not copied.
void listen(void*, Domain domain, uint32_t event, const void* data) {
  if (!hasStarted || isForkOfRecorded()) return;
  const int programsErrno = errno;
  onEvent(domain, event, data);
  errno = programsErrno;
}

// Gives what went wrong, or nothing.
std::string start() {
  const char* library = getenv("MEMTWIN_SANITIZER_LIBRARY");
  if (auto trouble = driver::load(); !trouble.empty()) return trouble;
  if (auto trouble = sanitizer::load(library ? library : "libsanitizer-public.so"); !trouble.empty()) return trouble;
  if (const int status = sanitizerSubscribe(&subscriber, listen, nullptr))
    return "NVIDIA's sanitizer library refused it, as it does beside a profiler or debugger: " + describe(status);
  if (auto trouble = startLogging(); !trouble.empty()) return trouble;
  atexit(meter::finish);
  watch::beforeSuddenExit(meter::finish);
  hasStarted = true;

  int status = sanitizerEnableDomain(1, subscriber, kDriverApi);
  const std::pair<Domain, Event> events[] = {{kResource, kContextEnding},     {kResource, kModuleLoaded},
                                             {kResource, kModuleUnloading},   {kResource, kDeviceMemoryMade},
                                             {kResource, kDeviceMemoryFreed}, {kLaunch, kLaunchBegins},
                                             {kResource, kContextStarted},    {kGraphs, kNodeLaunchBegins}};
  for (const auto& [domain, event] : events)
    if (!status) status = sanitizerEnableCallback(1, subscriber, domain, event);
  return status ? "NVIDIA's sanitizer library gives it no callbacks: " + describe(status) : "";
}

}  // namespace
}  // namespace recorder

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  static std::once_flag once;
  std::call_once(once, [] {
    if (const std::string trouble = recorder::start(); !trouble.empty())
      recorder::reportFailureToStart(trouble.c_str());
  });
  return 1;
}
