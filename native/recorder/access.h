#pragma once

#include <cstdint>

namespace recorder {

// How work touches bytes, as the logs number it. kMayRead and kMayWrite are guesses. kUnreachable comes only where
// kernels do not run: it is an address at which this one would have crashed.
enum AccessKind : uint64_t { kRead, kWrite, kAtomic, kMayRead, kMayWrite, kUnreachable };

struct Access {
  uint64_t kind, address, bytes;
};

}  // namespace recorder
