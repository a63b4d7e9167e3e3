// The recorder's entry for the stand-in for the driver.
#include "without-gpu.h"

#include <cerrno>

#include "calls/call.h"
#include "host/driver-scope.h"
#include "kernels/settings.h"
#include "libraries/libraries.h"
#include "log/start-failure.h"
#include "places/places.h"
#include "process.h"

namespace recorder {
namespace {

bool onCall(uint32_t id, const sanitizer::CallData& data) {
  const int programsErrno = errno;
  const bool matters = onDriverCall(id, data);
  errno = programsErrno;
  return matters;
}

void onKernel(Handle node, Handle function, const std::vector<Access>& accesses) {
  if (Call* call = currentCall()) call->launch.assume(node, function, accesses);
}

// The translator reads the log twice only if this entry is there.
void onInnerPointer() {
  static Shape inner(places, "inner-pointers");
  [[maybe_unused]] static const bool isLogged = (inner.write({}), true);
}

void onNotice(const char* action, const char* text) {
  const watch::DriverScope scope;
  static Shape notice(calls, "notice thread place");
  notice.write({thisThread(), currentPlace()}, {}, std::string(action) + ' ' + text);
}

constexpr Listener kListener{
    onCall,
    onKernel,
    onInnerPointer,
    [](Handle context) {
      const watch::DriverScope scope;
      onContextEnding(context);
    },
    [](Handle context, uint64_t address, uint64_t bytes, bool isMade) {
      onDriverMemory(context, address, bytes, true, isMade);
    },
    onNotice,
    watch::enterDriver,
    watch::leaveDriver,
};

}  // namespace
}  // namespace recorder

extern "C" __attribute__((visibility("default"))) const recorder::Listener* memtwinStartWithoutGpu() {
  using namespace recorder;
  settings::kernelsRun = false;
  std::string trouble = driver::load();
  if (trouble.empty()) trouble = startLogging();
  if (!trouble.empty()) return reportFailureToStart(trouble.c_str()), nullptr;
  static Shape withoutGpu(places, "without-gpu");
  withoutGpu.write({});
  watch::catchCrashes();
  if (isPyTorchLoaded()) onNotice("needs-gpu", "libc10_cuda.so");
  return &kListener;
}
