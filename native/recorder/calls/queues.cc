#include "queues.h"

#include <map>
#include <mutex>
#include <set>

#include "../kernels/collector.h"
#include "../kernels/modules.h"
#include "callbacks.h"

namespace recorder {
namespace {

std::mutex queuesLock;
auto& nonBlockingStreams = *new std::set<Handle>;
// The queues that have had work since the host last waited for them, each with its context.
auto& busyQueues = *new std::map<watch::Queue, Handle>;

template <class Test>
void noteWaitForEach(Test isAwaited) {
  collector::collect();
  const std::lock_guard held(queuesLock);
  for (auto each = busyQueues.begin(); each != busyQueues.end();) {
    const bool isDone = isAwaited(each->first, each->second);
    if (isDone) watch::hostWaitedForQueue(each->first);
    each = isDone ? busyQueues.erase(each) : std::next(each);
  }
}

}  // namespace

watch::Queue queueOf(Handle context, Handle stream) {
  if (stream == driver::kLegacyStream) return context;
  return stream == driver::kPerThreadStream ? context ^ uint64_t{thisThread()} << 47 : stream;
}

std::optional<watch::Work> queueWork(Call& call) {
  if (call.status) return {};
  const watch::Work work = watch::queued(queueOf(call));
  {
    const std::lock_guard held(queuesLock);
    busyQueues[work.queue] = call.context;
  }
  modules::noteWorkOn(work.queue);
  const Effects& effects = call.effects;
  for (const auto& each : effects.rows)
    watch::touches(work, each.isWrite, each.address, each.bytes, each.rows, each.pitch);
  if (effects.hasKernel) watch::mayTouch(work, effects.pointers);
  for (Callback* callback : effects.callbacks) queueCallback(*callback, work);
  return work;
}

void noteStream(Handle stream, bool isBlocking) {
  const std::lock_guard held(queuesLock);
  // The handle may have been that of a stream which ended with its context.
  nonBlockingStreams.erase(stream);
  if (!isBlocking) nonBlockingStreams.insert(stream);
}

void forgetStream(Handle stream) {
  const std::lock_guard held(queuesLock);
  nonBlockingStreams.erase(stream);
}

void noteWaitForStream(const Call& call) {
  const watch::Queue own = queueOf(call);
  // The stream may have no work, and so not be in `busyQueues`, and yet have waited for an event.
  watch::hostWaitedForQueue(own);
  noteWaitForEach([&](watch::Queue queue, Handle context) {
    const bool isTied = call.stream == driver::kLegacyStream && context == call.context;
    return queue == own || (isTied && !nonBlockingStreams.count(queue));
  });
}

void noteWaitForContext(Handle awaited) {
  noteWaitForEach([&](watch::Queue, Handle context) { return context == awaited; });
}

}  // namespace recorder
