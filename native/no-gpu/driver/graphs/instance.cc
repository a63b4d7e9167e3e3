#include "instance.h"

#include <queue>

#include "../entry/entry.h"
#include "../memory/transfers.h"
#include "capture.h"

namespace nogpu {

namespace {

enum Flag : uint64_t { kFreeOnLaunch = 1, kUpload = 2, kDeviceLaunch = 4, kAllFlags = 15 };

// CUDA_GRAPH_INSTANTIATE_PARAMS.
struct Request {
  enum Result : int { kMade, kFailed, kInvalidStructure };

  uint64_t flags;
  Handle uploadStream = 0, wrongNode = 0;
  Result result = kMade;
};

auto& instances = lasting<Handles<Instance>>();

void findOrder(Plan& plan) {
  const size_t count = plan.steps.size();
  std::vector<std::vector<size_t>> followers(count);
  std::vector<size_t> unmet(count);
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t index = 0; index < count; index++) {
    for (const Plan::Link& link : plan.steps[index].before) followers[link.step].push_back(index);
    if (!(unmet[index] = plan.steps[index].before.size())) ready.push(index);
  }
  while (!ready.empty()) {
    plan.order.push_back(ready.top());
    ready.pop();
    for (const size_t follower : followers[plan.order.back()])
      if (--unmet[follower] == 0) ready.push(follower);
  }
  for (size_t index = 0; index < count; index++)
    if (unmet[index]) throw Cycle{plan.steps[index].node};
}

void indexSteps(Instance& instance, Plan& plan) {
  for (Plan::Step& step : plan.steps) {
    instance.stepsByNode[step.node] = &step;
    if (step.child) indexSteps(instance, *step.child);
  }
}

Plan planFor(const Graph& graph, Request& request) {
  try {
    return planOf(graph);
  } catch (const Cycle& cycle) {
    request.result = Request::kInvalidStructure;
    request.wrongNode = cycle.node;
    throw kInvalidValue;
  }
}

void instantiate(Handle* result, Handle handle, Request* wanted) {
  Request& request = given(wanted);
  request.result = Request::kFailed;
  request.wrongNode = 0;
  Graph& graph = graphAt(handle);
  currentContext();
  require(result && request.flags <= kAllFlags);
  if (request.flags & kDeviceLaunch) {
    require(!(request.flags & kFreeOnLaunch));
    refuseAsUnsupported("a graph that kernels can launch");
  }
  refuseIfUnsafe();
  require(!graph.owner, kNotSupported);
  checkUnclaimed(graph, nullptr);
  const bool freesOnLaunch = request.flags & kFreeOnLaunch;
  const auto instance = instances.add(
      std::make_shared<Instance>(Instance{0, newGraphId(), freesOnLaunch, handle, planFor(graph, request), {}, {}}));
  indexSteps(*instance, instance->plan);
  try {
    if (request.flags & kUpload) upload(instance->handle, request.uploadStream);
  } catch (Status) {
    instances.remove(instance->handle);
    throw;
  }
  *result = graph.instance = instance->handle;
  request.result = Request::kMade;
}

void instantiateWithFlags(Handle* result, Handle graph, uint64_t flags) {
  require(!(flags & kUpload));
  Request request{flags};
  instantiate(result, graph, &request);
}

void instantiateWithLog(Handle* result, Handle graph, Handle* wrongNode, char* log, size_t logBytes) {
  storeIfAsked(wrongNode, 0);
  if (logBytes) storeIfAsked(log, '\0');
  instantiateWithFlags(result, graph, 0);
}

bool& enablingOf(Handle instance, Handle node) {
  Plan::Step& step = stepOf(instanceAt(instance), node);
  const int type = step.content->type;
  require(type == abi::kKernelNode || type == abi::kCopyNode || type == abi::kFillNode);
  return step.isEnabled;
}

}  // namespace

Plan planOf(const Graph& graph) {
  Plan plan;
  std::unordered_map<Handle, size_t> indices;
  for (const auto& each : graph.nodes) indices.emplace(each.first, indices.size());
  plan.steps.reserve(indices.size());
  for (const auto& [handle, node] : graph.nodes) {
    const bool isCooperative = node->attributes.count(kCooperative) && node->attributes.at(kCooperative)[0];
    if (node->content->type == abi::kFillNode) checkAtInstantiation(node->content->fill);
    Plan::Step step{handle, node->content, {}, node->after.empty(), isCooperative};
    for (const auto& [from, data] : inOrder(node->before)) step.before.push_back({indices[from], data});
    if (node->child) step.child = std::make_unique<Plan>(planOf(*node->child));
    plan.steps.push_back(std::move(step));
  }
  findOrder(plan);
  if (!graph.userObjects.empty()) plan.userObjects = std::make_shared<decltype(graph.userObjects)>(graph.userObjects);
  return plan;
}

Instance* findInstance(Handle handle) { return instances.find(handle); }

Instance& instanceAt(Handle handle) { return given(findInstance(handle)); }

Plan::Step& stepOf(Instance& instance, Handle node) {
  require(findNode(node) && instance.stepsByNode.count(node));
  return *instance.stepsByNode[node];
}

void checkUnclaimed(const Graph& graph, const Instance* instance) {
  const Instance* claimant = findInstance(graph.instance);
  require(!graph.hasMemoryNodes || !claimant || claimant == instance || claimant->graph != graph.handle, kNotSupported);
}

DRIVER_CALL_IS(cuGraphInstantiate, instantiateWithLog);
DRIVER_CALL_IS(cuGraphInstantiate_v2, instantiateWithLog);
DRIVER_CALL_IS(cuGraphInstantiateWithFlags, instantiateWithFlags);
DRIVER_CALL_IS(cuGraphInstantiateWithParams, instantiate);

DRIVER_CALL(cuGraphExecDestroy, Handle handle) {
  instanceAt(handle);
  refuseIfUnsafe();
  instances.remove(handle);
}

// The driver gives back no other flag.
DRIVER_CALL(cuGraphExecGetFlags, Handle instance, uint64_t* flags) {
  given(flags) = instanceAt(instance).freesOnLaunch;
}
DRIVER_CALL(cuGraphExecGetId, Handle instance, unsigned* id) { given(id) = instanceAt(instance).id; }

DRIVER_CALL(cuGraphNodeSetEnabled, Handle instance, Handle node, unsigned isEnabled) {
  enablingOf(instance, node) = isEnabled;
}

DRIVER_CALL(cuGraphNodeGetEnabled, Handle instance, Handle node, unsigned* isEnabled) {
  given(isEnabled) = enablingOf(instance, node);
}

}  // namespace nogpu
