// `memtwin check` passes its flags in the environment, and has checked them.
#pragma once

#include <cstdint>
#include <cstdlib>

namespace nogpu {

inline uint64_t setting(const char* variable, uint64_t otherwise) {
  const char* text = getenv(variable);
  return text ? strtoull(text, nullptr, 10) : otherwise;
}

}  // namespace nogpu
