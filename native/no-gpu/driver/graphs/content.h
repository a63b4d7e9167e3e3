// What a node does. It never changes, so a graph shares it with its clones and its executable graphs.
#pragma once

#include "../kernels/launch.h"
#include "../order/events.h"

namespace nogpu {

// The recorder has no use for these types.
constexpr int kSemaphoreSignalNode = 8, kSemaphoreWaitNode = 9, kValuesNode = 12, kConditionalNode = 13;

struct GraphMemory;

// `type` says which of the other fields count.
struct Content {
  int type;
  Context* context = nullptr;
  union {
    abi::Copy3d copy = {};
    abi::FillNode fill;
    abi::HostNode host;
    unsigned valueFlags;
  };
  KernelLaunch kernel = {};
  // The getters lend the program these pointers to the kernel's arguments.
  mutable std::vector<void*> parameters = {};
  std::vector<abi::ValueStep> steps = {};
  std::shared_ptr<Event> event = {};
  std::shared_ptr<GraphMemory> memory = {};

  explicit Content(int type, Context* context = nullptr) : type(type), context(context) {}
};

using SharedContent = std::shared_ptr<const Content>;
SharedContent share(Content content);

}  // namespace nogpu
