// Executable graphs.
#pragma once

#include "parameters.h"

namespace nogpu {

// An executable graph's copy of a graph, with any changes that were made to it after instantiation.
struct Plan {
  struct Link {
    size_t step;
    EdgeData data;
  };
  struct Step {
    Handle node;
    SharedContent content;
    std::vector<Link> before;
    bool isLast, isCooperative;
    bool isEnabled = true;
    std::unique_ptr<Plan> child = {};
  };

  // In order of the nodes' creation.
  std::vector<Step> steps;
  // Indices of `steps` in topological order. Ties go to the step that was created first.
  std::vector<size_t> order;
  std::shared_ptr<const void> userObjects;
};

// Thrown by `planOf` if the graph has a cycle.
struct Cycle {
  Handle node;
};
Plan planOf(const Graph& graph);

struct Instance {
  Handle handle;
  unsigned id;
  bool freesOnLaunch;
  // The graph that it was last instantiated or updated from.
  Handle graph;
  Plan plan;
  // Includes the steps of child graphs.
  std::unordered_map<Handle, Plan::Step*> stepsByNode;
  Pending lastLaunch;
};

Instance* findInstance(Handle handle);
Instance& instanceAt(Handle handle);
// It refuses a node that the instance was not made from, or that is gone.
Plan::Step& stepOf(Instance& instance, Handle node);
// Refuses a graph that has memory nodes and already has an executable graph other than `instance`.
void checkUnclaimed(const Graph& graph, const Instance* instance);

void changeNode(Handle instance, Handle node, const NodeParameters* wanted);
void upload(Handle instance, Handle stream);

}  // namespace nogpu
