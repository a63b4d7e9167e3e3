// The parameters of a node of any type. The calls for one type are special cases of those for any.
#pragma once

#include "memory.h"

namespace nogpu {

// CUgraphNodeParams.
struct NodeParameters {
  struct Copy {
    int flags, reserved;
    Handle context;
    abi::Copy3d shape;
  };
  struct Fill {
    abi::FillNode shape;
    Handle context;
  };
  struct Child {
    Handle graph;
    int isMoved;
  };

  int type, reserved[3];
  union {
    uint64_t words[30];
    abi::KernelNode kernel;
    Copy copy;
    Fill fill;
    abi::HostNode host;
    Child child;
    Handle event;
    AllocationNode allocation;
    Address freed;
    ValuesNode values;
  };
};
static_assert(sizeof(NodeParameters) == 256);

// The first version of a kernel's parameters.
constexpr size_t kOldKernelBytes = offsetof(abi::KernelNode, kernel);

// It refuses a type that there is not, and anything but zeros beyond what the type uses.
void checkReserved(const NodeParameters& parameters);
// For any type but a child graph, an allocation and a free, which need more than their parameters.
Content contentOf(const NodeParameters& parameters);
NodeParameters parametersOf(const Node& node);

// Convert between NodeParameters and one type's own struct, of `bytes` bytes at `own`. Copies and fills need `context`.
NodeParameters widen(int type, const void* own, size_t bytes, Handle context = 0);
void narrow(const NodeParameters& parameters, void* own, size_t bytes);

}  // namespace nogpu
