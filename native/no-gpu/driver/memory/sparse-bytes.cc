#include "sparse-bytes.h"

#include <algorithm>
#include <cstring>

namespace nogpu {
namespace {

constexpr uint64_t kChunkBytes = 16 << 10;

}  // namespace

void fillWithPattern(uint8_t* to, uint64_t position, uint32_t pattern, uint64_t bytes) {
  if (pattern == moved(pattern, 1)) return void(memset(to, pattern & 0xff, bytes));
  const uint32_t first = moved(pattern, -position);
  memcpy(to, &first, std::min<uint64_t>(bytes, sizeof first));
  for (uint64_t done = sizeof first; done < bytes; done *= 2) memcpy(to + done, to, std::min(done, bytes - done));
}

SparseBytes::Piece SparseBytes::at(uint64_t position) const {
  const auto found = runsByEnd_.upper_bound(position);
  if (found == runsByEnd_.end()) return {nullptr, 0, ~position};
  const auto& [end, run] = *found;
  if (position < run.start) return {nullptr, 0, run.start - position};
  return {run.data ? run.data.get() + (position - run.start) : nullptr, run.pattern, end - position};
}

SparseBytes::Piece SparseBytes::writableAt(uint64_t position) {
  const Piece now = at(position);
  if (now.data) return now;
  const uint64_t start = position - position % kChunkBytes;
  std::unique_ptr<uint8_t[]> data(new uint8_t[kChunkBytes]);
  fillWithPattern(data.get(), start, now.pattern, kChunkBytes);
  clear(start, start + kChunkBytes);
  runsByEnd_[start + kChunkBytes] = {start, 0, std::move(data)};
  return at(position);
}

void SparseBytes::clear(uint64_t start, uint64_t end) {
  for (auto each = runsByEnd_.upper_bound(start); each != runsByEnd_.end() && each->second.start < end;) {
    Run& run = each->second;
    if (run.start < start) runsByEnd_[start] = {run.start, run.pattern, nullptr};
    run.start = end;
    each = each->first <= end ? runsByEnd_.erase(each) : std::next(each);
  }
}

void SparseBytes::fill(uint64_t position, uint32_t pattern, uint64_t bytes) {
  for (const uint64_t end = position + bytes; position < end;) {
    if (position % kChunkBytes == 0 && end - position >= kChunkBytes) {
      const uint64_t wholeEnd = end - end % kChunkBytes;
      clear(position, wholeEnd);
      if (pattern) runsByEnd_[wholeEnd] = {position, pattern, nullptr};
      position = wholeEnd;
      continue;
    }
    const uint64_t count = std::min(end - position, kChunkBytes - position % kChunkBytes);
    const Piece now = at(position);
    if (now.data || now.pattern != pattern)
      fillWithPattern(now.data ? now.data : writableAt(position).data, position, pattern, count);
    position += count;
  }
}

}  // namespace nogpu
