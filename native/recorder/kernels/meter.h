// Measures what kernels touch: gives each launch a label and a sweeper. See gpu/shadow.h.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "../host/watch.h"
#include "../nvidia/sanitizer.h"

namespace recorder::meter {

void startContext(Handle context);
// Sets up the context's shadow and sweeper. It makes driver calls, so it must not run in the middle of one.
void prepare(Handle context);
void endContext(Handle context);
// If true, the module that is being loaded is the sweeper's, and must not be patched.
bool isPreparingOnThisThread();
// Runs a call that loads the sweeper once more, and gives its status.
int loadUnpatched(const std::function<int()>& load);

// Waits for the footprints that are still to come, before the process ends. A signal handler may call it.
void finish();
// A kernel has crashed, and no sweeper will run after it.
void stopWaiting();

// For a kernel that no logged call has launched.
void leaveUnmeasured(const sanitizer::LaunchData& kernel);

// One call that launches a kernel or a graph.
class Launch {
 public:
  struct Node {
    Handle handle, function;
    // The node's number in the footprint.
    uint64_t number;
  };

  // For each kernel that the driver is about to start.
  void label(const sanitizer::LaunchData& kernel, Handle node);
  // The same for one that will not run, with what the stand-in says that it would touch.
  void assume(Handle node, Handle function, const std::vector<Access>& accesses);
  // The number under which the footprint will be logged, or 0 if there will be none.
  uint64_t id() const { return nodes_.empty() ? 0 : id_; }
  bool isResting() const { return isResting_; }
  // Those that are measured.
  const std::vector<Node>& nodes() const { return nodes_; }
  // Call it after the launch, to queue the sweeper. If the launch failed, there is no `work`.
  void sweep(Handle stream, std::optional<watch::Work> work);

 private:
  void logAssumed(watch::Work work) const;

  struct Instruments* instruments_ = nullptr;
  uint32_t ticket_ = 0;
  uint64_t id_ = 0;
  Handle module_ = 0;
  bool isResting_ = false;
  std::vector<Node> nodes_;
  // The assumed accesses, in the log's format for a footprint.
  std::vector<uint64_t> assumed_;
};

}  // namespace recorder::meter
