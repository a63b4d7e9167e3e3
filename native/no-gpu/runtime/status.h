// These libraries use nothing of the C++ library, exceptions included, so a failure is returned.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TRY(...)                                                        \
  do {                                                                  \
    if (const ::cudart::Status failure = (__VA_ARGS__)) return failure; \
  } while (false)

namespace cudart {

enum Status : int {
  kSuccess = 0,
#define NAMED(code, name) k##name = code,
#define X(code, name, words) NAMED(code, name)
#include "errors.def"
#undef X
#undef NAMED
};

// A stream, an event, a context, a graph and so on. The runtime's handles are the driver's.
using Handle = void*;

}  // namespace cudart
