// A kernel with its arguments, on a stream or in a graph. It never runs.
#pragma once

#include <vector>

#include "../devices/contexts.h"

namespace nogpu {

struct KernelLaunch {
  // A CUfunction, even if the program gave a CUkernel.
  Handle function;
  // The grid's three sizes, the block's three, and the bytes of dynamic shared memory.
  uint32_t sizes[7];
  // It outlives its module.
  std::shared_ptr<const struct Kernel> kernel;
  // The parameters as they lie in a struct, and where each begins.
  std::vector<char> arguments;
  const std::vector<size_t>& offsets() const;
};

// Copies the arguments, and refuses what the driver refuses at the call. `function` may be a CUkernel.
KernelLaunch launchOf(Context& context, Handle function, const uint32_t (&sizes)[7], void** parameters, void** extra);

// Tells the recorder what it would touch. Call it from the call that launches it. `node` is 0 outside a graph.
void announce(const KernelLaunch& launch, const Context& context, Handle node);

}  // namespace nogpu
