#include "recording.h"

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>
#include <string>

#include "../../../recorder/log/start-failure.h"

namespace nogpu {
namespace {

constexpr recorder::Listener kNobody{
    [](auto, auto&) { return false; },
    [](auto, auto, auto&) {},
    [](auto) {},
    [](auto, auto, auto, auto) {},
    [](auto, auto) {},
    [] {},
    [] {},
};

void load() {
  const char* path = getenv("MEMTWIN_RECORDER");
  if (!path) return;
  void* library = dlopen(path, RTLD_NOW);
  void* start = library ? dlsym(library, recorder::kStartWithoutGpu) : nullptr;
  if (!start) return recorder::reportFailureToStart(dlerror());
  if (const auto* started = reinterpret_cast<recorder::StartWithoutGpu>(start)()) listener = started;
}

}  // namespace

const recorder::Listener* listener = &kNobody;

void startRecording() {
  static std::once_flag once;
  std::call_once(once, load);
}

void noteUnsupported(const char* call, const char* what) {
  startRecording();
  listener->onNotice("unsupported", what ? (std::string(call) + ' ' + what).c_str() : call);
}

}  // namespace nogpu
