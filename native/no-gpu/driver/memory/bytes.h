// The bytes behind any address: of a GPU, of a mapping, or of the host. These check nothing.
#pragma once

#include "../handles.h"

namespace nogpu {

void copyBytes(Address to, Address from, uint64_t bytes);
// `pattern` is the four bytes that lie at each multiple of 4.
void fillBytes(Address to, uint32_t pattern, uint64_t bytes);

void dropBytesOf(const struct Pages& pages);

inline void readBytes(void* to, Address from, uint64_t bytes) { copyBytes(reinterpret_cast<Address>(to), from, bytes); }
inline void writeBytes(Address to, const void* from, uint64_t bytes) {
  copyBytes(to, reinterpret_cast<Address>(from), bytes);
}

}  // namespace nogpu
