// PyTorch reports a block's size after rounding. This finds the size that was asked for, which is where the tensor
// ends.
#pragma once

#include <cstdint>

namespace recorder {

// Does nothing if PyTorch is not loaded yet, or if its allocator is not the one that is expected.
void listenForAskedBytes();

// What this thread asked for to get the block that is being reported, or else `blockBytes`.
uint64_t takeAskedBytes(uint64_t blockBytes);

}  // namespace recorder
