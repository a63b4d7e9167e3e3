// The attributes of kernel nodes. They are kept and checked, and change nothing, since kernels do not run.
#include <algorithm>

#include "../entry/entry.h"
#include "graph.h"

namespace nogpu {

namespace {

enum Attribute : int {
  kAccessWindow = 1,
  kClusterSizes = 4,
  kClusterPolicy,
  kPriority = 8,
  kDomainMap,
  kDomain,
  kDeviceUpdatable = 13,
  kCarveout,
  kLinkScheduling = 16,
  kPortableClusters,
  kSharedMemoryMode,
};
constexpr int kHighestPriority = -5;

// The rest of the program's union is left as it is.
size_t bytesOf(int attribute) {
  switch (attribute) {
    case kAccessWindow: return 32;
    case kDeviceUpdatable: return 16;
    case kClusterSizes: return 12;
    case kDomainMap: return 2;
    case kCooperative:
    case kClusterPolicy:
    case kPriority:
    case kDomain:
    case kCarveout:
    case kLinkScheduling:
    case kPortableClusters:
    case kSharedMemoryMode: return 4;
    default: throw kInvalidValue;
  }
}

void checkCluster(const KernelLaunch& launch, const int* sizes) {
  if (!sizes[0] && !sizes[1] && !sizes[2]) return;
  for (int axis = 0; axis < 3; axis++)
    require(sizes[axis] > 0 && launch.sizes[axis] % sizes[axis] == 0, kInvalidClusterSize);
}

}  // namespace

DRIVER_CALL(cuGraphKernelNodeGetAttribute, Handle node, int attribute, char* result) {
  const KernelAttributes& attributes = nodeAt(node, abi::kKernelNode).attributes;
  // The default domain is 0, and the remote one 1.
  KernelAttributes::mapped_type value = {attribute == kDomainMap ? 0x100 : 0};
  if (attributes.count(attribute)) value = attributes.at(attribute);
  require(attribute != kLinkScheduling);
  memcpy(&given(result), value.data(), bytesOf(attribute));
}

DRIVER_CALL(cuGraphKernelNodeSetAttribute, Handle handle, int attribute, const char* wanted) {
  Node& node = nodeAt(handle, abi::kKernelNode);
  KernelAttributes::mapped_type value = {};
  memcpy(value.data(), &given(wanted), bytesOf(attribute));
  if (attribute == kDeviceUpdatable && value[0]) refuseAsUnsupported("a node that kernels can update");
  if (attribute == kClusterSizes) checkCluster(node.content->kernel, value.data());
  if (attribute == kDomain) require(value[0] == 0 || value[0] == 1);
  if (attribute == kPriority) value[0] = std::clamp(value[0], kHighestPriority, 0);
  node.attributes[attribute] = value;
}

DRIVER_CALL(cuGraphKernelNodeCopyAttributes, Handle to, Handle from) {
  nodeAt(to, abi::kKernelNode).attributes = nodeAt(from, abi::kKernelNode).attributes;
}

}  // namespace nogpu
