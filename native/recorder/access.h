#pragma once

#include <cstdint>

namespace recorder {

// How work touches bytes, as the logs number it. kMayRead and kMayWrite are guesses. Without a GPU, kUnreachable is
// added to the kind of an access that would have crashed the kernel.
enum AccessKind : uint64_t { kRead, kWrite, kAtomic, kMayRead, kMayWrite, kUnreachable = 8 };

struct Access {
  uint64_t kind, address, bytes;
};

}  // namespace recorder
