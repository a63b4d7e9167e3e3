#include "modules.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "../log/log.h"
#include "collector.h"
#include "settings.h"

namespace recorder::modules {

using namespace driver;
using namespace sanitizer;

namespace {

// A module is costly if its launches pass both the mean and the total. No module rests until the whole program's
// kernels have taken kLeastProgramMicros.
constexpr uint64_t kCostlyMeanMicros = 30, kCostlyTotalMicros = 500, kLeastProgramMicros = 100000;
constexpr uint64_t kLeastQuietLaunches = 256;
constexpr size_t kMostSignatures = 1 << 18;

struct Module {
  Handle context;
  State state;
  uint64_t micros = 0, launches = 0, lastNovelty = 0;
};

// `stateLock` is never held during a call of the driver, which may come back here from any thread.
std::mutex stateLock, patchingLock, restingLock;
auto& modules = *new std::map<Handle, Module>;
auto& patchesStatus = *new std::map<Handle, int>;
auto& signatures = *new std::unordered_set<uint64_t>;
uint64_t programMicros = 0, launches = 0, lastSwitch = 0, quietLaunches = kLeastQuietLaunches;
watch::Queue lastQueue = 0;
int launchesUnderWay = 0;
bool mayRest = !settings::measuresAll, isAnyResting = false;

bool patch(Handle context, Handle module) {
  const std::lock_guard held(patchingLock);
  const auto [loaded, isFirst] = patchesStatus.try_emplace(context);
  if (isFirst) loaded->second = sanitizerAddPatchesFromFile(settings::patches, context);
  int status = loaded->second;
  if (!status) status = sanitizerPatchInstructions(kGlobalAccess, module, "memtwinAccess");
  if (!status) {
    // Older GPUs and libraries lack these instructions, and may refuse them.
    sanitizerPatchInstructions(kCopyToShared, module, "memtwinCopyToShared");
    sanitizerPatchInstructions(kBulkRead, module, "memtwinBulkRead");
    sanitizerPatchInstructions(kBulkWrite, module, "memtwinBulkWrite");
    sanitizerPatchInstructions(kBulkReduce, module, "memtwinBulkReduce");
    status = sanitizerPatchModule(module);
  }
  if (status && (isFirst || !loaded->second))
    logUnmeasured("NVIDIA's sanitizer library could not patch a module: " + describe(status));
  return !status;
}

State unpatch(Handle module) {
  // This goes in `places`, which the translator reads first. It then knows in time to learn from the measured launches.
  static Shape rested(places, "rested");
  rested.write({});
  const std::lock_guard held(patchingLock);
  return sanitizerUnpatchModule(module) ? State::kPatched : State::kResting;
}

State wake(Handle context, Handle module) {
  // Its kernels may still be running.
  cuCtxSynchronize();
  return patch(context, module) ? State::kPatched : State::kUnpatched;
}

// Wakes or rests each module that `isChosen`, which is asked under `stateLock`, and gives whether there was one.
// The caller holds `restingLock`.
template <class Test>
bool toggle(Test isChosen) {
  std::vector<std::pair<Handle, Module>> chosen;
  {
    const std::lock_guard held(stateLock);
    for (const auto& [handle, module] : modules)
      if (isChosen(handle, module)) chosen.emplace_back(handle, module);
  }
  for (auto& [handle, module] : chosen) {
    if (cuCtxPushCurrent_v2(module.context)) continue;
    const State next = module.state == State::kPatched ? unpatch(handle) : wake(module.context, handle);
    cuCtxPopCurrent_v2(&module.context);
    const std::lock_guard held(stateLock);
    if (modules.count(handle)) modules[handle].state = next;
  }
  return !chosen.empty();
}

void wakeAll() {
  toggle([](Handle, const Module& module) { return module.state == State::kResting; });
  isAnyResting = false;
}

// Ends a _quiet_ period, in which all work went to one stream. The next must last at least twice as long before a
// module rests, so that a program that switches streams in each step never does. The caller holds `stateLock`.
void endQuiet() {
  quietLaunches = std::max(quietLaunches, 2 * (launches - lastSwitch));
  lastSwitch = launches;
}

// The caller holds `restingLock`.
void wakeForHost() {
  {
    const std::lock_guard held(stateLock);
    endQuiet();
  }
  if (isAnyResting) wakeAll();
}

Handle moduleOf(Handle function) {
  Handle module = 0;
  // The handle may be a CUkernel, which has a function in each context.
  if (cuFuncGetModule(&module, function) && !cuKernelGetFunction(&function, function))
    cuFuncGetModule(&module, function);
  return module;
}

}  // namespace

void add(const ModuleData& loaded) {
  if (!settings::patches) return;
  const State state = patch(loaded.context, loaded.module) ? State::kPatched : State::kUnpatched;
  const std::lock_guard held(stateLock);
  modules[loaded.module] = {loaded.context, state};
}

void remove(Handle module) {
  const std::lock_guard held(stateLock);
  modules.erase(module);
}

void removeContext(Handle context) {
  const std::scoped_lock held(stateLock, patchingLock);
  patchesStatus.erase(context);
  for (auto each = modules.begin(); each != modules.end();)
    each = each->second.context == context ? modules.erase(each) : std::next(each);
}

State stateOf(Handle module) {
  const std::lock_guard held(stateLock);
  const auto found = modules.find(module);
  return found == modules.end() ? State::kUnpatched : found->second.state;
}

void noteCost(Handle module, uint64_t micros) {
  const std::lock_guard held(stateLock);
  programMicros += micros;
  if (const auto found = modules.find(module); found != modules.end())
    found->second.micros += micros, found->second.launches++;
}

void noteWorkOn(watch::Queue queue) {
  const std::lock_guard held(stateLock);
  if (lastQueue && queue != lastQueue) endQuiet();
  lastQueue = queue;
}

void beginLaunch(Handle function, uint64_t signature, const std::function<bool()>& namesHostMemory) {
  if (!settings::kernelsRun) return;
  const Handle own = moduleOf(function);
  const std::lock_guard heldThroughout(restingLock);
  launchesUnderWay++;
  std::unique_lock held(stateLock);
  launches++;
  const auto found = modules.find(own);
  if (!mayRest || found == modules.end()) return;
  if (signatures.size() == kMostSignatures) signatures.clear();
  const bool isNovel = signatures.insert(signature).second;
  if (isNovel) found->second.lastNovelty = launches;
  const bool isResting = found->second.state == State::kResting;
  // Wake all modules before a second stream's first kernel. Waking waits for the GPU, and that kernel may spin until a
  // later launch.
  const bool wakesAll = isAnyResting && launches - lastSwitch < quietLaunches;
  held.unlock();
  if (wakesAll) return wakeAll();
  // A kernel that is given host memory may spin until the host writes it, so waking later could deadlock.
  if (isAnyResting && namesHostMemory()) return wakeForHost();
  if (isResting && isNovel) toggle([&](Handle handle, const Module&) { return handle == own; });
}

void endLaunch() {
  if (!settings::kernelsRun) return;
  const std::lock_guard held(restingLock);
  launchesUnderWay--;
}

void beforeWaitForHost() {
  const std::lock_guard held(restingLock);
  wakeForHost();
}

void letRest() {
  const std::lock_guard held(restingLock);
  {
    const std::lock_guard heldToo(stateLock);
    static uint64_t lastLook = 0;
    const bool isQuiet = launches - lastSwitch >= quietLaunches && programMicros >= kLeastProgramMicros;
    if (!mayRest || !isQuiet || launchesUnderWay > 0 || launches == lastLook || !collector::isIdle()) return;
    lastLook = launches;
  }
  isAnyResting |= toggle([](Handle, const Module& module) {
    const bool isCostly = module.micros >= std::max(kCostlyTotalMicros, kCostlyMeanMicros * module.launches);
    return module.state == State::kPatched && isCostly && launches - module.lastNovelty >= kLeastQuietLaunches;
  });
}

void endResting() {
  const std::lock_guard held(restingLock);
  if (!mayRest) return;
  mayRest = false;
  wakeAll();
}

void logUnmeasured(const std::string& why) {
  static Shape unmeasured(calls, "unmeasured thread");
  unmeasured.write({thisThread()}, {}, why);
}

}  // namespace recorder::modules
