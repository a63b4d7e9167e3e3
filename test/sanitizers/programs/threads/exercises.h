// Each exercise is correct CUDA, and ends the program if a call fails or a byte is wrong.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

#define REQUIRE(condition) \
  ((condition) ? void() : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), _Exit(1)))
#define OK(call) REQUIRE((call) == 0)

// More than a page, and no multiple of one.
constexpr size_t kBytes = 10000;

// `mark` differs from thread to thread and from round to round.
using Exercise = void (*)(int device, unsigned char mark);

inline bool holdsOnly(const void* bytes, unsigned char mark) {
  const auto* start = static_cast<const unsigned char*>(bytes);
  for (size_t index = 0; index < kBytes; index++)
    if (start[index] != mark) return false;
  return true;
}

// What a host function is given.
struct Inspection {
  const void* bytes;
  unsigned char mark;
  int timesRight = 0;

  static void run(void* argument) {
    auto& self = *static_cast<Inspection*>(argument);
    self.timesRight += holdsOnly(self.bytes, self.mark);
  }
};
