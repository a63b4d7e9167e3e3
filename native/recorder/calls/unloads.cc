#include "unloads.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <utility>

#include "../kernels/settings.h"
#include "work.h"

namespace recorder {
namespace {

using namespace driver;

// How long a capture waits for unloads. It needs a limit: an unload waits for the GPU, whose work may be waiting for
// the thread that is about to capture.
constexpr std::chrono::seconds kPatience{3};
constexpr useconds_t kPauseMicros = 100;
// Stands for the context of a library, which has none.
constexpr Handle kOfLibrary = 0;

// The unloads in progress. An unload increments this and then checks for captures, and a capture does the reverse, so
// one always sees the other.
std::atomic<int> underWay{0};
std::mutex putOffLock;
// The modules and libraries whose unload was put off, each with its context.
auto& putOff = *new std::map<Handle, Handle>;

// Gives 0 for a bad handle, so that the program still gets the driver's refusal.
Handle decoyFor(Handle code, bool isLibrary) {
  unsigned count;
  if ((isLibrary ? cuLibraryGetKernelCount : cuModuleGetFunctionCount)(&count, code)) return 0;
  Handle decoy = 0;
  const int status = meter::loadUnpatched([&] {
    return isLibrary ? cuLibraryLoadFromFile(&decoy, settings::sweeper, nullptr, nullptr, 0, nullptr, nullptr, 0)
                     : cuModuleLoad(&decoy, settings::sweeper);
  });
  return status ? 0 : decoy;
}

template <bool isLibrary>
void beginUnload(Call& call) {
  underWay++;
  if (!settings::patches || !settings::sweeper) return;
  {
    // If the program unloads this code again, cancel the unload that was put off, or it would happen twice.
    const std::lock_guard held(putOffLock);
    putOff.erase(call.at(0));
  }
  if (!isAnyCaptureOpen()) return;
  const Handle decoy = decoyFor(call.at(0), isLibrary);
  if (!decoy) return;
  call.spared = std::exchange(call.at(0), decoy);
  underWay--;
}

template <bool isLibrary>
void endUnload(Call& call) {
  if (!call.spared) underWay--;
  // Other failures are common as a program exits, and do no harm.
  if (call.status == kCaptureUnsupported) call.log("refused");
  if (call.status) return;
  if (call.spared) {
    const std::lock_guard held(putOffLock);
    putOff[call.spared] = isLibrary ? kOfLibrary : call.context;
  }
  unloads::catchUp(call.context);
}

std::optional<std::pair<Handle, Handle>> takePutOff(Handle context) {
  const std::lock_guard held(putOffLock);
  for (const std::pair<Handle, Handle> each : putOff)
    if (each.second == kOfLibrary || each.second == context) return putOff.erase(each.first), each;
  return {};
}

}  // namespace

void unloads::awaitThoseUnderWay() {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (underWay > 0 && std::chrono::steady_clock::now() < deadline) usleep(kPauseMicros);
}

void unloads::catchUp(Handle context) {
  underWay++;
  while (const auto next = isAnyCaptureOpen() ? std::nullopt : takePutOff(context))
    (next->second == kOfLibrary ? cuLibraryUnload : cuModuleUnload)(next->first);
  underWay--;
}

void unloads::forgetContext(Handle context) {
  const std::lock_guard held(putOffLock);
  for (auto each = putOff.begin(); each != putOff.end();)
    each = each->second == context ? putOff.erase(each) : std::next(each);
}

Handlers unloadHandlers() {
  return {
      {"cuModuleUnload", endUnload<false>, beginUnload<false>},
      {"cuLibraryUnload", endUnload<true>, beginUnload<true>},
  };
}

}  // namespace recorder
