// A launch schedules each node's work after that of its dependencies, and nothing else.
#include "../entry/entry.h"
#include "../memory/transfers.h"
#include "../order/values.h"
#include "capture.h"
#include "instance.h"

namespace nogpu {

namespace {

// What must be known before any node runs.
struct Survey {
  std::vector<const Content*> memoryNodes;
  std::vector<std::shared_ptr<const void>> userObjects;
  bool hasWork = false;

  explicit Survey(const Plan& plan) { add(plan); }

  void add(const Plan& plan) {
    if (plan.userObjects) userObjects.push_back(plan.userObjects);
    for (const size_t index : plan.order) {
      const Plan::Step& step = plan.steps[index];
      if (step.child)
        add(*step.child);
      else if (step.content->memory)
        memoryNodes.push_back(step.content.get());
      else
        hasWork |= step.content->type != abi::kEmptyNode;
    }
  }
};

class Launch {
 public:
  explicit Launch(Context& context) : context_(context) {}

  // Gives the end of all its work.
  Pending run(const Plan& plan, const Pending& start) {
    std::vector<Pending> ends(plan.steps.size()), after, lastEnds;
    for (const size_t index : plan.order) {
      const Plan::Step& step = plan.steps[index];
      after.clear();
      for (const Plan::Link& link : step.before) after.push_back(ends[link.step]);
      const Pending ready = after.empty() ? start : schedule(after);
      ends[index] = step.isEnabled ? run(step, ready) : ready;
      if (step.isLast) lastEnds.push_back(ends[index]);
    }
    return lastEnds.empty() ? start : schedule(lastEnds);
  }

  Pending copiesThatBlockHost() const { return schedule(blockingCopies_); }

 private:
  Pending run(const Plan::Step& step, const Pending& ready) {
    const Content& content = *step.content;
    switch (content.type) {
      case abi::kKernelNode: announce(content.kernel, *content.context, step.node); return ready;
      case abi::kCopyNode: return copy(content, ready);
      case abi::kFillNode: return schedule({ready}, jobOf(content.fill));
      case abi::kHostNode:
        return schedule({ready}, {[host = content.host] { host.function(host.argument); }, &context_});
      case abi::kChildNode: return run(*step.child, ready);
      case abi::kWaitNode: return schedule({ready, content.event->latest.work});
      case abi::kRecordNode:
        content.event->capture = nullptr;
        record(*content.event, ready);
        return ready;
      case abi::kAllocNode: beginLife(content.memory); return schedule({ready, content.memory->lastFree});
      case abi::kFreeNode: endLife(content.memory, ready); return ready;
      case kValuesNode: return runInTurn(content.steps, ready);
      default: return ready;
    }
  }

  // A copy from pageable memory reads its source at the launch call. But if an earlier copy of this launch blocks the
  // host, that may write the source, so this copy then reads in stream order.
  Pending copy(const Content& content, const Pending& ready) {
    const bool isStaged = content.readsPageable && !content.blocksHost && blockingCopies_.empty();
    Pending work = schedule({ready}, jobOf(content.copy, isStaged));
    if (!isDone(work) && !isStaged && (content.blocksHost || content.readsPageable)) blockingCopies_.push_back(work);
    return work;
  }

  static Pending runInTurn(const std::vector<abi::ValueStep>& steps, Pending work) {
    for (const abi::ValueStep& step : steps) work = schedule({work}, jobOf(step));
    return work;
  }

  Context& context_;
  std::vector<Pending> blockingCopies_;
};

}  // namespace

void upload(Handle handle, Handle stream) {
  const Instance& instance = instanceAt(handle);
  refuseIfCapturing(*streamAt(stream));
  reserveFor(Survey(instance.plan).memoryNodes);
}

DRIVER_CALL_IS(cuGraphUpload, upload);

DRIVER_CALL(cuGraphLaunch, Handle handle, Handle streamHandle) {
  Instance& instance = instanceAt(handle);
  const auto stream = streamAt(streamHandle);
  refuseIfCapturing(*stream);
  const Survey survey(instance.plan);
  checkLaunch(survey.memoryNodes, instance.freesOnLaunch);
  reserveFor(survey.memoryNodes);
  if (!survey.hasWork && survey.memoryNodes.empty()) return;

  Launch launch(*stream->context);
  const Pending end = launch.run(instance.plan, schedule({endOf(*stream), instance.lastLaunch}));
  setEnd(*stream, instance.lastLaunch = end);
  for (const Content* node : survey.memoryNodes) keepUntil(end, node->memory);
  for (const auto& objects : survey.userObjects) keepUntil(end, objects);
  waitFor(launch.copiesThatBlockHost());
}

}  // namespace nogpu
