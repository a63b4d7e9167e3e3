// Executable graphs.
#pragma once

#include "parameters.h"

namespace nogpu {

// A graph as it was when it was instantiated, and then changed through the executable one.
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

  // In the order of the nodes' making.
  std::vector<Step> steps;
  // Each step comes after those that it follows, and otherwise as early as it was made.
  std::vector<size_t> order;
  std::shared_ptr<const void> userObjects;
};

// What `planOf` throws if edges go round.
struct Cycle {
  Handle node;
};
Plan planOf(const Graph& graph);

struct Instance {
  Handle handle;
  unsigned id;
  bool freesOnLaunch;
  // The one that it was last made or updated from.
  Handle graph;
  Plan plan;
  // Those of children too.
  std::unordered_map<Handle, Plan::Step*> stepsByNode;
  Pending lastLaunch;
};

Instance* findInstance(Handle handle);
Instance& instanceAt(Handle handle);
// It refuses a node that the instance was not made from, or that is gone.
Plan::Step& stepOf(Instance& instance, Handle node);
// Refuses a graph with memory nodes that has an executable graph, other than `instance`.
void checkUnclaimed(const Graph& graph, const Instance* instance);

void changeNode(Handle instance, Handle node, const NodeParameters* wanted);
void upload(Handle instance, Handle stream);

}  // namespace nogpu
