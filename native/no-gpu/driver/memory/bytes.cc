#include "bytes.h"

#include <algorithm>
#include <cstring>

#include "address-space.h"
#include "mappings.h"
#include "sparse-bytes.h"

namespace nogpu {
namespace {

auto& deviceBytes = lasting<SparseBytes>();

// Where the next `bytes` bytes from an address are stored: at `host`, or else at `position` in `deviceBytes`. If both
// are 0, the addresses are not mapped.
struct Place {
  uint8_t* host;
  uint64_t position, bytes;
};

Place placeOf(Address address) {
  const Arena* arena = arenaAt(address);
  if (!arena) return {reinterpret_cast<uint8_t*>(address), 0, ~address};
  if (arena->mirror) return {arena->mirror + (address - arena->start), 0, arena->end - address};
  if (arena->kind != Allocation::kReserved) return {nullptr, address, arena->end - address};
  const Mapping* mapping = mappingAt(address);
  if (!mapping) return {nullptr, 0, kPageBytes - address % kPageBytes};
  return {nullptr, mapping->pages->position + (address - mapping->start), mapping->end - address};
}

// Gives how many it has copied.
uint64_t copySome(Address to, Address from, uint64_t most) {
  const Place source = placeOf(from);
  const auto piece = source.position ? deviceBytes.at(source.position) : SparseBytes::Piece{source.host, 0, most};
  uint64_t bytes = std::min({most, source.bytes, piece.bytes});
  if (!piece.data) return fillBytes(to, moved(piece.pattern, to - from), bytes), bytes;
  const Place target = placeOf(to);
  const auto room =
      target.position ? deviceBytes.writableAt(target.position) : SparseBytes::Piece{target.host, 0, most};
  bytes = std::min({bytes, target.bytes, room.bytes});
  if (room.data) memmove(room.data, piece.data, bytes);
  return bytes;
}

}  // namespace

void copyBytes(Address to, Address from, uint64_t bytes) {
  for (uint64_t done = 0; done < bytes;) done += copySome(to + done, from + done, bytes - done);
}

void fillBytes(Address to, uint32_t pattern, uint64_t bytes) {
  for (uint64_t count; bytes > 0; to += count, bytes -= count) {
    const Place target = placeOf(to);
    count = std::min(bytes, target.bytes);
    if (target.host) fillWithPattern(target.host, to, pattern, count);
    if (target.position) deviceBytes.fill(target.position, pattern, count);
  }
}

void dropBytesOf(const Pages& pages) { deviceBytes.fill(pages.position, 0, pages.bytes); }

}  // namespace nogpu
