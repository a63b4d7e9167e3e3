// Changes to an executable graph. Launches that are pending keep what they were launched with.
#include "../entry/entry.h"
#include "instance.h"

namespace nogpu {

namespace {

// CUgraphExecUpdateResultInfo.
struct Outcome {
  enum Result : int { kUpdated, kFailed, kOtherShape, kOtherType, kOtherParameters = 5, kOtherAttributes = 8 };

  Result result = kUpdated;
  Handle node = 0, fromNode = 0;
};

// Pairs each node of the new graph with one of the old, and then changes all of them or none.
class Update {
 public:
  explicit Update(Outcome& outcome) : outcome_(outcome) {}

  void run(Plan& old, const Graph& graph) {
    Plan next;
    try {
      next = planOf(graph);
    } catch (const Cycle& cycle) {
      refuse({Outcome::kOtherShape, cycle.node});
    }
    match(old, next);
    for (const auto& [own, given] : steps_) own->content = given->content;
    for (const auto& [own, given] : plans_) own->userObjects = given->userObjects;
  }

 private:
  static constexpr size_t kNone = -1;

  [[noreturn]] void refuse(const Outcome& outcome) {
    outcome_ = outcome;
    throw kUpdateFailure;
  }

  static std::vector<size_t> lastStepsOf(const Plan& plan) {
    std::vector<size_t> last;
    for (size_t index = 0; index < plan.steps.size(); index++)
      if (plan.steps[index].isLast) last.push_back(index);
    return last;
  }

  // The driver pairs the nodes that nothing follows, in order, and then the dependencies of each pair, in order.
  void match(Plan& old, const Plan& next) {
    if (old.steps.size() != next.steps.size()) refuse({Outcome::kOtherShape});
    plans_.emplace_back(&old, &next);
    std::vector<size_t> partners(old.steps.size(), kNone), paired;
    std::vector<bool> isTaken(next.steps.size());
    const auto pair = [&](size_t own, size_t given) {
      if (partners[own] != kNone || isTaken[given]) return partners[own] == given;
      partners[own] = given;
      isTaken[given] = true;
      paired.push_back(own);
      return true;
    };
    const std::vector<size_t> ownLast = lastStepsOf(old), givenLast = lastStepsOf(next);
    for (size_t index = 0; index < std::min(ownLast.size(), givenLast.size()); index++)
      pair(ownLast[index], givenLast[index]);
    for (size_t index = 0; index < paired.size(); index++) {
      Plan::Step& own = old.steps[paired[index]];
      const Plan::Step& given = next.steps[partners[paired[index]]];
      if (own.before.size() != given.before.size()) refuse({Outcome::kOtherShape, given.node});
      for (size_t edge = 0; edge < own.before.size(); edge++) {
        const Plan::Link &ownLink = own.before[edge], &givenLink = given.before[edge];
        if (ownLink.data != givenLink.data || !pair(ownLink.step, givenLink.step))
          refuse({Outcome::kOtherShape, given.node, next.steps[givenLink.step].node});
      }
      match(own, given);
    }
    if (paired.size() != old.steps.size()) refuse({Outcome::kOtherShape});
  }

  void match(Plan::Step& own, const Plan::Step& given) {
    if (own.content->type != given.content->type) refuse({Outcome::kOtherType, given.node});
    if (own.isCooperative != given.isCooperative) refuse({Outcome::kOtherAttributes, given.node});
    if (!canReplace(*own.content, *given.content)) refuse({Outcome::kOtherParameters, given.node});
    if (own.child) match(*own.child, *given.child);
    steps_.emplace_back(&own, &given);
  }

  Outcome& outcome_;
  std::vector<std::pair<Plan::Step*, const Plan::Step*>> steps_;
  std::vector<std::pair<Plan*, const Plan*>> plans_;
};

void update(Handle handle, Handle graphHandle, Outcome& outcome) {
  Instance& instance = instanceAt(handle);
  Graph& graph = graphAt(graphHandle);
  checkUnclaimed(graph, &instance);
  outcome = {};
  Update(outcome).run(instance.plan, graph);
  instance.graph = graph.handle;
  graph.instance = instance.handle;
}

}  // namespace

void changeNode(Handle instance, Handle node, const NodeParameters* wanted) {
  checkReserved(given(wanted));
  Plan::Step& step = stepOf(instanceAt(instance), node);
  require(step.content->type == wanted->type);
  if (step.child) {
    const Graph& child = graphAt(wanted->child.graph);
    require(!child.hasMemoryNodes, kNotSupported);
    Outcome unused;
    return Update(unused).run(*step.child, child);
  }
  SharedContent next = share(contentOf(*wanted));
  require(canReplace(*step.content, *next));
  step.content = std::move(next);
}

DRIVER_CALL(cuGraphExecUpdate_v2, Handle instance, Handle graph, Outcome* outcome) {
  Outcome unused;
  update(instance, graph, outcome ? *outcome : unused);
}

DRIVER_CALL(cuGraphExecUpdate, Handle instance, Handle graph, Handle* wrongNode, int* result) {
  Outcome outcome{Outcome::kFailed};
  try {
    update(instance, graph, outcome);
  } catch (Status status) {
    answer(status);
  }
  storeIfAsked(wrongNode, outcome.node);
  storeIfAsked(result, outcome.result);
}

}  // namespace nogpu
