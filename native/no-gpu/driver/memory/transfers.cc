#include "transfers.h"

#include "address-space.h"
#include "bytes.h"
#include "mappings.h"

namespace nogpu {
namespace {

using abi::Copy3d;

// Far above any real size, so that sums of such numbers do not wrap around.
constexpr uint64_t kMostBytes = uint64_t{1} << 56;

uint64_t product(uint64_t first, uint64_t second) {
  uint64_t result;
  require(!__builtin_mul_overflow(first, second, &result) && result < kMostBytes);
  return result;
}

bool canCopyThrough(const Mapping& mapping, bool isWrite) {
  for (const uint8_t access : mapping.access)
    if (access >= (isWrite ? kFullAccess : kReadAccess)) return true;
  return false;
}

void checkRange(Address start, uint64_t bytes, bool isWrite, bool mayBePageable) {
  Allocation* allocation = allocationAt(start);
  if (!allocation) return require(mayBePageable && start && bytes < kMostBytes && !arenaAt(start));
  allocation->isTarget |= isWrite;
  if (allocation->kind != Allocation::kReserved) return require(bytes <= allocation->end() - start);
  for (Address at = start; at - start < bytes; at = mappingAt(at)->end)
    require(canCopyThrough(given(mappingAt(at)), isWrite));
}

void checkEnd(const Copy3d& copy, const Copy3d::End& end, bool isWrite) {
  require(end.type == kHostMemory || end.type == kDeviceMemory || end.type == kUnifiedMemory);
  require(end.type == kHostMemory ? end.host : end.device);
  const auto [start, pitch, layerPitch] = abi::stepsOf(copy, end);
  require(copy.bytes < kMostBytes && end.x < kMostBytes && end.x + copy.bytes <= pitch);
  require(end.rows == 0 || (end.y < kMostBytes && end.y + copy.rows <= end.rows));
  const uint64_t extent = product(copy.layers - 1, layerPitch) + product(copy.rows - 1, pitch) + copy.bytes;
  checkRange(start, extent, isWrite, end.type != kDeviceMemory);
}

const Allocation* allocationOf(const Copy3d& copy, const Copy3d::End& end) {
  return allocationAt(abi::stepsOf(copy, end).start);
}

// Rows and layers with no gaps between them go as one.
void copyRows(abi::Steps to, abi::Steps from, uint64_t bytes, uint64_t rows, uint64_t layers) {
  if (to.pitch == bytes && from.pitch == bytes) bytes *= std::exchange(rows, 1);
  for (uint64_t layer = 0; layer < layers; layer++)
    for (uint64_t row = 0; row < rows; row++)
      copyBytes(to.start + layer * to.layerPitch + row * to.pitch,
                from.start + layer * from.layerPitch + row * from.pitch, bytes);
}

uint64_t extentOf(const abi::FillNode& fill) { return product(fill.rows - 1, fill.pitch) + fill.elements * fill.width; }

uint32_t patternOf(const abi::FillNode& fill) {
  return fill.width == 1   ? (fill.value & 0xff) * 0x01010101
         : fill.width == 2 ? (fill.value & 0xffff) * 0x10001
                           : fill.value;
}

}  // namespace

void check(const Copy3d& copy) {
  if (isEmpty(copy)) return;
  checkEnd(copy, copy.from, false);
  checkEnd(copy, copy.to, true);
}

void checkShape(const abi::FillNode& fill) {
  require(fill.width == 1 || fill.width == 2 || fill.width == 4);
  if (isEmpty(fill)) return;
  const uint64_t bytes = product(fill.elements, fill.width);
  require(fill.to % fill.width == 0 && (fill.rows == 1 || (fill.pitch >= bytes && fill.pitch % fill.width == 0)));
}

void check(const abi::FillNode& fill) {
  checkShape(fill);
  if (!isEmpty(fill)) checkRange(fill.to, extentOf(fill), true, false);
}

// The driver lets a fill run past the end of graph memory.
void checkAtInstantiation(const abi::FillNode& fill) {
  const Allocation* allocation = allocationAt(fill.to);
  if (!allocation || allocation->kind != Allocation::kGraph) return check(fill);
  require(extentOf(fill) <= arenaAt(fill.to)->end - fill.to);
}

bool isEmpty(const Copy3d& copy) { return copy.bytes == 0 || copy.rows == 0 || copy.layers == 0; }

Address startOf(const Copy3d::End& end) {
  return (end.type == kHostMemory ? end.host : end.device) + (end.z * end.rows + end.y) * end.pitch + end.x;
}

bool readsPageable(const Copy3d& copy) { return !allocationOf(copy, copy.from) && !arenaAt(startOf(copy.from)); }

bool blocksHost(const Copy3d& copy) {
  const Allocation *source = allocationOf(copy, copy.from), *target = allocationOf(copy, copy.to);
  if (!target) return !arenaAt(startOf(copy.to));
  return target->kind >= Allocation::kPinned && (!source || source->kind >= Allocation::kPinned);
}

void runNow(const Copy3d& copy) {
  copyRows(abi::stepsOf(copy, copy.to), abi::stepsOf(copy, copy.from), copy.bytes, copy.rows, copy.layers);
}

void runNow(const abi::FillNode& fill) {
  const uint64_t bytes = fill.elements * fill.width;
  if (fill.pitch == bytes) return fillBytes(fill.to, patternOf(fill), bytes * fill.rows);
  for (uint64_t row = 0; row < fill.rows && bytes > 0; row++)
    fillBytes(fill.to + row * fill.pitch, patternOf(fill), bytes);
}

Job jobOf(const Copy3d& copy, bool isStaged) {
  if (isEmpty(copy)) return {};
  if (!isStaged) return {[copy] { runNow(copy); }};
  const auto staged = std::make_shared<std::vector<char>>(copy.bytes * copy.rows * copy.layers);
  const abi::Steps packed{reinterpret_cast<Address>(staged->data()), copy.bytes, copy.bytes * copy.rows};
  copyRows(packed, abi::stepsOf(copy, copy.from), copy.bytes, copy.rows, copy.layers);
  return {
      [copy, packed, staged] { copyRows(abi::stepsOf(copy, copy.to), packed, copy.bytes, copy.rows, copy.layers); }};
}

Job jobOf(const abi::FillNode& fill) {
  return {[fill] { runNow(fill); }};
}

}  // namespace nogpu
