// Kernel nodes, and the calls that take a node of any type.
#include "entry.h"
#include "launches.h"
#include "modules.h"
#include "shapes.h"

namespace cudart {
namespace {

// cudaKernelNodeParams
struct KernelNode {
  const void* function;
  Dim3 grid, block;
  unsigned sharedBytes;
  void **arguments, **extra;
};

// CUDA_KERNEL_NODE_PARAMS
struct DriverKernelNode {
  KernelNode launch;
  Handle kernel, context;
};

enum NodeType { kKernelNode = 0, kCopyNode = 1, kFillNode = 2, kAllocationNode = 10, kConditionalNode = 13 };
// cudaKernelFunctionTypeFunction
constexpr int kIsDriverFunction = 3;

// cudaGraphNodeParams and CUgraphNodeParams. The types that are not spelled out here are the same in both.
struct AnyNode {
  NodeType type;
  int reserved[3];
  union {
    uint64_t words[30];
    struct {
      KernelNode launch;
      Handle context;
      int functionType;
    } kernel;
    DriverKernelNode driverKernel;
    struct {
      uint64_t flags;
      Handle context;
      union {
        Copy3d given;
        DriverCopy3d forDriver;
      };
    } copy;
    struct {
      uint64_t words[5];
      Handle context;
    } fill;
  };
};

Status kernelForDriver(const KernelNode* given, DriverKernelNode& node) {
  if (!given) return kInvalidValue;
  Handle function;
  TRY(functionOf(given->function, function));
  node = {*given, nullptr, nullptr};
  node.launch.function = function;
  return kSuccess;
}

KernelNode kernelFromDriver(const DriverKernelNode& node) {
  KernelNode launch = node.launch;
  const void* stub = stubOf(node.kernel, const_cast<void*>(launch.function));
  if (stub || node.kernel) launch.function = stub ? stub : node.kernel;
  return launch;
}

Status nodeForDriver(const AnyNode* given, AnyNode& node) {
  if (!given) return kInvalidValue;
  node = *given;
  if (node.type == kKernelNode) {
    if (given->kernel.functionType != kIsDriverFunction)
      return kernelForDriver(&given->kernel.launch, node.driverKernel);
    node.driverKernel = {given->kernel.launch, nullptr, nullptr};
  }
  if (node.type == kFillNode) node.fill.context = currentContext();
  if (node.type != kCopyNode) return kSuccess;
  node.copy.context = currentContext();
  return forDriver(&given->copy.given, node.copy.forDriver);
}

Status addNode(Handle* added, Handle graph, const Handle* after, const void* edges, size_t count, AnyNode* given) {
  AnyNode node;
  TRY(nodeForDriver(given, node));
  if (node.type == kConditionalNode) return unsupported("cudaGraphAddNode", "a conditional node");
  TRY(DRIVER(cuGraphAddNode_v2, added, graph, after, edges, count, &node));
  // The driver has filled in the allocation's address.
  if (node.type == kAllocationNode) *given = node;
  return kSuccess;
}

}  // namespace

RUNTIME_CALL(cudaGraphAddKernelNode, Handle* added, Handle graph, const Handle* after, size_t count,
             const KernelNode* given) {
  DriverKernelNode node;
  TRY(kernelForDriver(given, node));
  return DRIVER(cuGraphAddKernelNode_v2, added, graph, after, count, &node);
}

RUNTIME_CALL(cudaGraphKernelNodeSetParams, Handle target, const KernelNode* given) {
  DriverKernelNode node;
  TRY(kernelForDriver(given, node));
  return DRIVER(cuGraphKernelNodeSetParams_v2, target, &node);
}

RUNTIME_CALL(cudaGraphExecKernelNodeSetParams, Handle executable, Handle target, const KernelNode* given) {
  DriverKernelNode node;
  TRY(kernelForDriver(given, node));
  return DRIVER(cuGraphExecKernelNodeSetParams_v2, executable, target, &node);
}

RUNTIME_CALL(cudaGraphKernelNodeGetParams, Handle target, KernelNode* answer) {
  if (!answer) return kInvalidValue;
  DriverKernelNode node{};
  TRY(DRIVER(cuGraphKernelNodeGetParams_v2, target, &node));
  *answer = kernelFromDriver(node);
  return kSuccess;
}

RUNTIME_CALL(cudaGraphNodeSetParams, Handle target, const AnyNode* given) {
  AnyNode node;
  TRY(nodeForDriver(given, node));
  return DRIVER(cuGraphNodeSetParams, target, &node);
}

RUNTIME_CALL(cudaGraphExecNodeSetParams, Handle executable, Handle target, const AnyNode* given) {
  AnyNode node;
  TRY(nodeForDriver(given, node));
  return DRIVER(cuGraphExecNodeSetParams, executable, target, &node);
}

#if CUDA_MAJOR == 12
RUNTIME_CALL(cudaGraphAddNode, Handle* added, Handle graph, const Handle* after, size_t count, AnyNode* given) {
  return addNode(added, graph, after, nullptr, count, given);
}

RUNTIME_CALL(cudaGraphAddNode_v2, Handle* added, Handle graph, const Handle* after, const void* edges, size_t count,
             AnyNode* given) {
  return addNode(added, graph, after, edges, count, given);
}
#else
RUNTIME_CALL(cudaGraphAddNode, Handle* added, Handle graph, const Handle* after, const void* edges, size_t count,
             AnyNode* given) {
  return addNode(added, graph, after, edges, count, given);
}

RUNTIME_CALL(cudaGraphNodeGetParams, Handle target, AnyNode* answer) {
  if (!answer) return kInvalidValue;
  AnyNode node{};
  TRY(DRIVER(cuGraphNodeGetParams, target, &node));
  *answer = node;
  if (node.type == kKernelNode) answer->kernel = {kernelFromDriver(node.driverKernel), nullptr, 0};
  if (node.type == kFillNode) answer->fill.context = nullptr;
  if (node.type != kCopyNode) return kSuccess;
  answer->copy.context = nullptr;
  answer->copy.forDriver = {};
  answer->copy.given = fromDriver(node.copy.forDriver);
  return kSuccess;
}
#endif

}  // namespace cudart
