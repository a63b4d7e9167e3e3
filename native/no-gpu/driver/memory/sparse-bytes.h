// The GPUs' bytes. Only chunks that were written in part, or with bytes of the host's, take memory: a fill of any size
// is one run, and so is a copy of it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

namespace nogpu {

// `pattern` is the four bytes at each multiple of 4. Gives the pattern after those bytes are moved by `distance`.
constexpr uint32_t moved(uint32_t pattern, uint64_t distance) {
  const int bits = 8 * (distance % 4);
  return bits ? pattern << bits | pattern >> (32 - bits) : pattern;
}

// `position` is the GPU address that `to` stands for, and aligns the pattern.
void fillWithPattern(uint8_t* to, uint64_t position, uint32_t pattern, uint64_t bytes);

class SparseBytes {
 public:
  // The next `bytes` from some position: those at `data`, or if that is null a pattern.
  struct Piece {
    uint8_t* data;
    uint32_t pattern;
    uint64_t bytes;
  };

  Piece at(uint64_t position) const;
  // Its `data` is never null.
  Piece writableAt(uint64_t position);
  void fill(uint64_t position, uint32_t pattern, uint64_t bytes);

 private:
  // A pattern over whole chunks, or one chunk's bytes. Where there is no run, there are zeros.
  struct Run {
    uint64_t start;
    uint32_t pattern;
    std::unique_ptr<uint8_t[]> data;
  };
  // `start` and `end` must be on chunk boundaries.
  void clear(uint64_t start, uint64_t end);

  std::map<uint64_t, Run> runsByEnd_;
};

}  // namespace nogpu
