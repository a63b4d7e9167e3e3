#pragma once

#include <cstdint>

namespace recorder {

// How work touches bytes, as the logs number it. kMayRead and kMayWrite are guesses. kUnreachable is added to a kind
// where kernels do not run, for an address at which this one would have crashed.
enum AccessKind : uint64_t { kRead, kWrite, kAtomic, kMayRead, kMayWrite, kUnreachable = 8 };

struct Access {
  uint64_t kind, address, bytes;
};

}  // namespace recorder
