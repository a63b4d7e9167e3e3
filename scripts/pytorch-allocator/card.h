#pragma once

#include <cstddef>

// What a script may set on the pretended card, before its first allocation.
struct Card {
  size_t totalBytes = size_t{80} << 30;
  // What a context and other processes hold. It counts towards a memory fraction's total, but is never granted.
  size_t takenBytes = 0;
  // Where segments go: "down" as a real driver mostly does, "up", or "mixed".
  char order = 'm';
};

extern Card card;
