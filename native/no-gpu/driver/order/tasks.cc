#include "tasks.h"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <thread>
#include <utility>

#include "../entry/lock.h"
#include "../entry/recording.h"
#include "pace.h"

namespace nogpu {

struct Task {
  Job job;
  // How many of the tasks that it follows are still pending.
  size_t awaited = 0;
  std::vector<Pending> followers = {};
  bool isDone = false;
};

// As on a GPU, a context's host functions run one at a time.
struct HostThread {
  std::deque<Pending> ready;
  std::condition_variable hasWork;
};

namespace {

constexpr useconds_t kPollMicros = 50;

size_t pendingTasks = 0;
// The tasks that wait for a value in memory. Nothing signals the host's stores, so a thread polls them.
auto& polled = lasting<std::vector<Pending>>();
bool isPolling = false;
thread_local bool isRunningHostFunction = false;

void runFrom(std::vector<Pending> ready);

// Adds those of its followers that now wait for nothing to `ready`.
void finish(Task& task, std::vector<Pending>& ready) {
  task.isDone = true;
  task.job = {};
  pendingTasks--;
  for (Pending& follower : std::exchange(task.followers, {}))
    if (--follower->awaited == 0) ready.push_back(std::move(follower));
}

void runAsDriver(std::vector<Pending> ready) {
  listener->enterDriver();
  runFrom(std::move(ready));
  listener->leaveDriver();
}

void poll() {
  const std::lock_guard held(theLock());
  while (!polled.empty()) {
    withoutLock([] { usleep(kPollMicros); });
    runAsDriver(std::exchange(polled, {}));
  }
  isPolling = false;
}

void runHostFunctions(HostThread& thread) {
  std::unique_lock held(theLock());
  for (;;) {
    thread.hasWork.wait(held, [&] { return !thread.ready.empty(); });
    const Pending task = std::move(thread.ready.front());
    thread.ready.pop_front();
    pace::noteWait();
    isRunningHostFunction = true;
    if (task->job.run) withoutLock(task->job.run);
    isRunningHostFunction = false;
    std::vector<Pending> ready;
    finish(*task, ready);
    runAsDriver(std::move(ready));
  }
}

void handToHostThread(const Pending& task) {
  HostThread*& thread = task->job.hostOf->hostThread;
  if (!thread) std::thread(runHostFunctions, std::ref(*(thread = new HostThread))).detach();
  thread->ready.push_back(task);
  thread->hasWork.notify_one();
}

void handToPoller(const Pending& task) {
  polled.push_back(task);
  if (!std::exchange(isPolling, true)) std::thread(poll).detach();
}

// Work runs in the order in which it became ready, and not by recursion, since a chain may be long.
void runFrom(std::vector<Pending> ready) {
  for (size_t next = 0; next < ready.size(); next++) {
    const Pending task = std::move(ready[next]);
    const Job& job = task->job;
    if (job.isReady && !job.isReady()) {
      handToPoller(task);
    } else if (job.hostOf) {
      handToHostThread(task);
    } else {
      if (job.run) job.run();
      finish(*task, ready);
    }
  }
  wakeWaiters();
}

}  // namespace

Pending schedule(const std::vector<Pending>& after, Job job) {
  const size_t awaited = after.size() - std::count_if(after.begin(), after.end(), isDone);
  const bool isPlain = !job.hostOf && !job.isReady;
  if (isPlain && awaited == 0) return job.run ? job.run() : void(), nullptr;
  if (isPlain && awaited == 1 && !job.run) return *std::find_if_not(after.begin(), after.end(), isDone);

  const auto task = std::make_shared<Task>(Task{std::move(job), awaited});
  pendingTasks++;
  for (const Pending& earlier : after)
    if (!isDone(earlier)) earlier->followers.push_back(task);
  if (awaited == 0) runFrom({task});
  return task->isDone ? nullptr : task;
}

bool isDone(const Pending& work) { return !work || work->isDone; }

bool isAnyWorkPending() { return pendingTasks > 0; }

void waitFor(Pending work) {
  if (!isDone(work)) {
    // A host function that waited here could be waiting for itself.
    refuseInHostFunction();
    waitUntil([&] { return work->isDone; });
  }
  pace::noteWait();
}

bool isInHostFunction() { return isRunningHostFunction; }

}  // namespace nogpu
