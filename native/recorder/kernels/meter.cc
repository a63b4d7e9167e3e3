#include "meter.h"

#include <sys/mman.h>

#include <atomic>
#include <map>
#include <mutex>

#include "collector.h"
#include "footprint.h"
#include "modules.h"
#include "settings.h"

namespace recorder::meter {

using namespace driver;
using namespace sanitizer;
using namespace std::chrono_literals;

// What measuring needs in one context.
struct Instruments {
  Handle context = 0, sweeper = 0;
  uint64_t shadow = 0, mailboxOnDevice = 0;
  Mailbox* mailbox = nullptr;
  std::atomic<bool> hasStarted{false}, isReady{false};
  bool wasPrepared = false;
};

namespace {

// A short program that is killed right after a launch would lose its footprint, so the first launches wait for theirs.
constexpr uint64_t kAwaitedLaunches = 200;

std::mutex contextsLock;
auto& contexts = *new std::map<Handle, Instruments*>;
std::atomic<bool> hasCrashed{false};
std::atomic<uint64_t> lastId{0};
thread_local bool isPreparing = false;

Instruments& instrumentsOf(Handle context) {
  const std::lock_guard held(contextsLock);
  Instruments*& instruments = contexts[context];
  if (!instruments) (instruments = new Instruments)->context = context;
  return *instruments;
}

int makeShadow(Instruments& made) {
  Handle stream;
  if (const int status = cuMemAlloc_v2(&made.shadow, sizeof(Shadow))) return status;
  if (const int status = cuStreamCreate(&stream, kNonBlocking)) return status;
  const int status = cuMemsetD8Async(made.shadow, 0, sizeof(Shadow), stream);
  const int waited = cuStreamSynchronize(stream);
  cuStreamDestroy_v2(stream);
  return status ? status : waited;
}

// Gives what went wrong, or nothing.
std::string make(Instruments& made) {
  const auto failed = [](const char* what, int status) { return what + (": CUDA error " + std::to_string(status)); };
  const char* path = settings::sweeper;
  if (!path || !settings::patches) return "memtwin's device code is not built; `memtwin doctor` says how";
  Handle module;
  if (const int status = cuModuleLoad(&module, path)) return failed("memtwin's device code did not load", status);
  if (const int status = cuModuleGetFunction(&made.sweeper, module, "memtwinSweep")) return failed(path, status);
  if (const int status = makeShadow(made)) return failed("the recorder got no 257 MiB of the GPU's memory", status);

  // It is the recorder's own memory, so that it can still be read when the driver has gone.
  void* mailbox = mmap(nullptr, sizeof(Mailbox), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int status = cuMemHostRegister_v2(mailbox, sizeof(Mailbox), kPortableAndMapped);
  if (!status) status = cuMemHostGetDevicePointer_v2(&made.mailboxOnDevice, mailbox, 0);
  if (status) return failed("the recorder got no pinned memory", status);
  collector::addMailbox(*(made.mailbox = static_cast<Mailbox*>(mailbox)));
  made.isReady = true;
  return {};
}

}  // namespace

void startContext(Handle context) { instrumentsOf(context).hasStarted = true; }

void prepare(Handle context) {
  if (!context || !settings::kernelsRun) return;
  Instruments& instruments = instrumentsOf(context);
  if (instruments.isReady) return;
  static std::mutex preparingLock;
  const std::lock_guard held(preparingLock);
  // The runtime makes a primary context current before it has started it.
  if (instruments.wasPrepared || !instruments.hasStarted || cuCtxPushCurrent_v2(context)) return;
  instruments.wasPrepared = isPreparing = true;
  // In any other mode, an allocation would ruin a capture that is open.
  int mode = kRelaxedCapture;
  cuThreadExchangeStreamCaptureMode(&mode);
  const std::string trouble = make(instruments);
  cuThreadExchangeStreamCaptureMode(&mode);
  cuCtxPopCurrent_v2(&context);
  isPreparing = false;
  if (!trouble.empty()) modules::logUnmeasured(trouble);
}

void endContext(Handle context) {
  if (!settings::kernelsRun) return;
  finish();
  modules::removeContext(context);
  Instruments& instruments = instrumentsOf(context);
  if (instruments.isReady.exchange(false)) {
    collector::removeMailbox(*instruments.mailbox);
    // Release the mailbox's pages, but keep its addresses mapped, since the driver still has them registered.
    madvise(instruments.mailbox, sizeof(Mailbox), MADV_DONTNEED);
  }
  hasCrashed = false;
  const std::lock_guard held(contextsLock);
  contexts.erase(context);
}

bool isPreparingOnThisThread() { return isPreparing; }

int loadUnpatched(const std::function<int()>& load) {
  isPreparing = true;
  const int status = load();
  isPreparing = false;
  return status;
}

void finish() { collector::awaitIdle(hasCrashed ? 50ms : 3s); }

void stopWaiting() { hasCrashed = true; }

void leaveUnmeasured(const LaunchData& kernel) {
  if (modules::stateOf(kernel.module) == modules::State::kPatched)
    sanitizerSetLaunchCallbackData(kernel.launch, kernel.function, kernel.streamHandle, 0);
}

void Launch::label(const LaunchData& kernel, Handle node) {
  const modules::State state = modules::stateOf(kernel.module);
  isResting_ = state == modules::State::kResting;
  if (state != modules::State::kPatched) return;
  Instruments& instruments = instrumentsOf(kernel.context);
  if (!instruments_ && instruments.isReady) {
    if (const auto ticket = collector::takeTicket(*instruments.mailbox)) {
      instruments_ = &instruments, ticket_ = *ticket, id_ = ++lastId;
    }
  }
  module_ = node ? 0 : kernel.module;
  // An unmeasured kernel must get userdata too, namely 0, or it would use the label of an earlier launch.
  const bool isMeasured = instruments_ == &instruments && nodes_.size() < kNodes;
  const uint64_t told = isMeasured ? userdataOf(instruments.shadow, ticket_, node != 0) : 0;
  const int status = sanitizerSetLaunchCallbackData(kernel.launch, kernel.function, kernel.streamHandle, told);
  if (isMeasured && !status) nodes_.push_back({node, kernel.function, kernel.grid % kNodes});
}

void Launch::assume(Handle node, Handle function, const std::vector<Access>& accesses) {
  if (!id_) id_ = ++lastId;
  const uint64_t number = node ? nodes_.size() + 1 : 0;
  nodes_.push_back({node, function, number});
  if (!node) assumed_.reserve(kGroupNumbers * accesses.size());
  for (const auto& [kind, address, bytes] : accesses)
    assumed_.insert(assumed_.end(), {number, kind, address, bytes, 1, 0});
}

void Launch::logAssumed(watch::Work work) const {
  logFootprint(id_, {}, assumed_);
  for (size_t at = 0; at < assumed_.size(); at += kGroupNumbers) {
    const uint64_t kind = assumed_[at + 1];
    if (kind < kUnreachable)
      watch::touches(work, kind != kRead && kind != kMayRead, assumed_[at + 2], assumed_[at + 3]);
  }
}

void Launch::sweep(Handle stream, std::optional<watch::Work> work) {
  if (!settings::kernelsRun && id_ && work) return logAssumed(*work);
  if (!instruments_) return;
  if (!work) return collector::returnTicket(ticket_);
  collector::expect(ticket_, id_, module_, *work);
  Handle current = 0;
  cuCtxGetCurrent(&current);
  const bool isElsewhere = current != instruments_->context && !cuCtxPushCurrent_v2(instruments_->context);
  void* parameters[] = {&instruments_->shadow, &instruments_->mailboxOnDevice, &ticket_};
  // If this fails, the ticket stays taken, since its marks are still in the shadow.
  if (cuLaunchKernel(instruments_->sweeper, kSweeperBlocks, 1, 1, kSweeperThreads, 1, 1, 0, stream, parameters,
                     nullptr))
    stopWaiting();
  if (isElsewhere) cuCtxPopCurrent_v2(&current);
  if (id_ <= kAwaitedLaunches && !hasCrashed) collector::collect(1ms);
}

}  // namespace recorder::meter
