#include "callbacks.h"

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <vector>

namespace recorder {

struct Callback {
  driver::HostNode programs;
  bool runsOnce;
  uint64_t id, queuedRuns = 0, begunRuns = 0;
};

namespace {

// A run's number is its callback's id times this, plus the count of that callback's earlier runs.
constexpr uint64_t kRunsOfCallback = 1 << 20;
constexpr int kMostPauses = 2000;
constexpr useconds_t kPauseMicros = 20;

std::mutex runsLock;
std::atomic<uint64_t> lastId{0};
// Graphs' callbacks are never freed, since any copy of a graph may run them. Listing them here keeps a leak checker
// from blaming the program.
auto& ofGraphs = *new std::vector<Callback*>;

uint64_t runOf(const Callback& callback, uint64_t earlier) {
  return callback.id * kRunsOfCallback + earlier % kRunsOfCallback;
}

// The driver may start a callback before the call that queued it is logged, so this waits for that. It gives 0 if the
// wait times out, as when that call is itself waiting for the callback.
uint64_t nextRun(Callback& callback) {
  for (int pauses = 0; pauses < kMostPauses; pauses++, usleep(kPauseMicros)) {
    const std::lock_guard held(runsLock);
    if (callback.begunRuns < callback.queuedRuns) return runOf(callback, callback.begunRuns++);
  }
  // Use up this run's number, so that later runs still get the right ones.
  const std::lock_guard held(runsLock);
  callback.begunRuns++;
  return 0;
}

void run(Callback* callback, const std::function<void()>& body) {
  const uint64_t id = nextRun(*callback);
  if (!id) return body();
  watch::runCallback(id, body);
  if (callback->runsOnce) delete callback;
}

void runHostFunction(void* given) {
  auto* callback = static_cast<Callback*>(given);
  run(callback, [programs = callback->programs] { programs.function(programs.argument); });
}

using StreamCallback = void (*)(Handle, int, void*);

void runStreamCallback(Handle stream, int status, void* given) {
  auto* callback = static_cast<Callback*>(given);
  run(callback, [=, programs = callback->programs] {
    reinterpret_cast<StreamCallback>(reinterpret_cast<void*>(programs.function))(stream, status, programs.argument);
  });
}

Callback* wrap(driver::HostNode& node, void* ours, bool runsOnce) {
  if (!node.function) return nullptr;
  if (reinterpret_cast<void*>(node.function) == ours) return static_cast<Callback*>(node.argument);
  auto* callback = new Callback{node, runsOnce, ++lastId};
  node = {reinterpret_cast<void (*)(void*)>(ours), callback};
  if (runsOnce) return callback;
  const std::lock_guard held(runsLock);
  ofGraphs.push_back(callback);
  return callback;
}

}  // namespace

Callback* wrapHostFunction(driver::HostNode& node, bool runsOnce) {
  return wrap(node, reinterpret_cast<void*>(runHostFunction), runsOnce);
}

Callback* wrapStreamCallback(driver::HostNode& arguments) {
  return wrap(arguments, reinterpret_cast<void*>(runStreamCallback), true);
}

void unwrapHostFunction(driver::HostNode& node) {
  if (node.function == runHostFunction) node = static_cast<Callback*>(node.argument)->programs;
}

void dropCallback(Callback* callback) {
  if (callback && callback->runsOnce) delete callback;
}

uint64_t idOf(const Callback& callback) { return callback.id; }

void queueCallback(Callback& callback, watch::Work work) {
  const std::lock_guard held(runsLock);
  const uint64_t run = runOf(callback, callback.queuedRuns++);
  watch::callbackQueued(work, run, reinterpret_cast<uint64_t>(callback.programs.argument));
}

}  // namespace recorder
