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
  };
  // What kind of memory a copy's addresses were when the node was made, which is when the driver chooses how to copy.
  bool readsPageable = false, blocksHost = false;
  enum Backing { kPlain, kMapping, kGraphMemory } source = kPlain, target = kPlain;
  KernelLaunch kernel = {};
  // The CUkernel, if the program gave one; and whether it gave the arguments in one buffer.
  Handle libraryKernel = 0;
  bool isPacked = false;
  // The arrays that the GetParams calls point the program to. They lead to the kernel's arguments.
  mutable std::vector<void*> pointers = {};
  mutable size_t packedBytes = 0;
  std::vector<abi::ValueStep> steps = {};
  std::shared_ptr<Event> event = {};
  std::shared_ptr<GraphMemory> memory = {};

  explicit Content(int type, Context* context = nullptr) : type(type), context(context) {}
};

using SharedContent = std::shared_ptr<const Content>;
SharedContent share(Content content);

// CUDA_BATCH_MEM_OP_NODE_PARAMS.
struct ValuesNode {
  Handle context;
  unsigned count;
  const abi::ValueStep* steps;
  unsigned flags;
};

// Each refuses what the driver refuses in a node. A `context` of 0 is the current one.
Content contentOf(const abi::KernelNode& kernel);
Content contentOf(const abi::Copy3d& copy, Handle context = 0);
Content contentOf(const abi::FillNode& fill, Handle context = 0);
Content contentOf(const abi::HostNode& host);
Content contentOf(const ValuesNode& values);
Content eventContent(int type, Handle event);

// What they point to lasts as long as the content.
abi::KernelNode kernelOf(const Content& content);
ValuesNode valuesOf(const Content& content);

// Whether an executable graph can take `next` in place of `old`, which has the same type.
bool canReplace(const Content& old, const Content& next);

}  // namespace nogpu
