// Copies and fills.
#include <algorithm>
#include <cstring>

#include "state.h"

using namespace cu;
using namespace standin;

namespace {

struct Rows {
  size_t extent() const { return (count - 1) * pitch + bytes; }

  Address start;
  size_t bytes, count, pitch;
};

// The driver looks at the whole extent, the gaps between rows included.
void requireUsable(const StreamObject& stream, Use use, const Rows& rows) {
  holding(rows.start, rows.extent());
  if (rows.pitch < rows.bytes || !isGranted(stream.context->device, use, rows.start, rows.extent())) throw INVALID_VALUE;
}

bool isPageLocked(Kind kind) { return kind == Kind::pinned || kind == Kind::registered; }

bool isOnHost(const Rows& rows) { return !allocationAt(rows.start) || isPageLocked(allocationAt(rows.start)->second.kind); }

// The driver may read a small page-locked source as soon as the stream's own work is done, even when the order with the
// legacy stream should hold the copy back. Only that wrong case is imitated.
bool isTakenEarly(StreamObject& stream, const Rows& to, const Rows& from) {
  const auto *source = allocationAt(from.start), *target = allocationAt(to.start);
  if (!source || !target || stream.capture || from.count > 1 || from.bytes > 24 * 1024) return false;
  const Kind targetKind = target->second.kind;
  if (!isPageLocked(source->second.kind) || isPageLocked(targetKind) || targetKind == Kind::managed) return false;
  const Nodes before = implicitlyBefore(stream);
  return std::any_of(before.begin(), before.end(), [](const auto& node) { return node && !node->done; });
}

// Pageable memory is touched as late as any other, since CUDA promises no more. It does promise that a host-to-host
// copy is done when its call returns.
void queueCopy(const Rows& to, const Rows& from, Stream handle) {
  StreamObject& stream = streamOf(handle);
  if (to.bytes == 0 || to.count == 0) return;
  const auto endOf = [&](Use use, const Rows& rows) {
    const bool pageable = !allocationAt(rows.start);
    if (!pageable) requireUsable(stream, use, rows);
    return [=, context = stream.context](size_t row) {
      const Address address = rows.start + row * rows.pitch;
      return pageable ? reinterpret_cast<uint8_t*>(address) : accessibleTo(context, use, address, rows.bytes);
    };
  };
  const auto target = endOf(Use::copyTo, to), source = endOf(Use::copyFrom, from);
  if (isTakenEarly(stream, to, from)) {
    run({stream.last});
    const std::vector<uint8_t> taken(source(0), source(0) + from.bytes);
    return enqueue(stream, [target, taken] { std::memcpy(target(0), taken.data(), taken.size()); });
  }
  const Action copy = [=] {
    for (size_t row = 0; row < to.count; row++) std::memmove(target(row), source(row), to.bytes);
  };
  enqueue(stream, copy, to.count > 1 ? Work::copyRows : Work::copy);
  if (!stream.capture && isOnHost(to) && isOnHost(from)) run({stream.last});
}

template <class Value>
void queueFill(Address start, size_t pitch, Value value, size_t count, size_t rows, Stream handle) {
  StreamObject& stream = streamOf(handle);
  const size_t bytes = count * sizeof(Value);
  const Rows to{start, bytes, rows, rows > 1 ? pitch : bytes};
  if (bytes == 0 || rows == 0) return;
  if (start % sizeof(Value) != 0 || to.pitch % sizeof(Value) != 0) throw INVALID_VALUE;
  requireUsable(stream, Use::write, to);
  auto& settings = state().settings;
  const size_t flipped = settings.corruptCountdown > 0 && --settings.corruptCountdown == 0 ? settings.corruptOffset : bytes;
  const Action fill = [=, context = stream.context] {
    for (size_t row = 0; row < rows; row++) {
      uint8_t* const first = accessibleTo(context, Use::write, start + row * pitch, bytes);
      if (sizeof(Value) == 1) std::memset(first, value, bytes);
      else std::fill_n(reinterpret_cast<Value*>(first), count, value);
      if (flipped < bytes) first[flipped] ^= 0xff;
    }
  };
  enqueue(stream, fill, rows > 1 ? Work::fillRows : Work::fill);
}

}  // namespace

DRIVER_CALL(cuMemcpyAsync, , (Address to, Address from, size_t bytes, Stream stream), {
  queueCopy({to, bytes, 1, bytes}, {from, bytes, 1, bytes}, stream);
})
DRIVER_CALL(cuMemcpy2DAsync, _v2, (const RowsCopy* copy, Stream stream), {
  const auto rowsOf = [&](const RowsEnd& end) { return Rows{end.device, copy->rowBytes, copy->rows, end.pitch}; };
  queueCopy(rowsOf(copy->to), rowsOf(copy->from), stream);
})

#define FILLS(bits, Value)                                                                                         \
  DRIVER_CALL(cuMemsetD##bits##Async, , (Address to, Value value, size_t count, Stream stream),                    \
              { queueFill(to, 0, value, count, 1, stream); })                                                      \
  DRIVER_CALL(cuMemsetD2D##bits##Async, ,                                                                       \
              (Address to, size_t pitch, Value value, size_t count, size_t rows, Stream stream),                   \
              { queueFill(to, pitch, value, count, rows, stream); })
FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)
