// The calls that fill.
#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "allocations.h"
#include "transfers.h"

namespace nogpu {
namespace {

// Gives whether it has queued anything.
bool queueFill(Stream& stream, const abi::FillNode& fill) {
  const bool isCaptured = isCapturing(stream);
  isCaptured ? checkShape(fill) : check(fill);
  if (isEmpty(fill)) return false;
  if (isCaptured) return capture(stream, fill), false;
  if (!isAnyWorkPending()) return runNow(fill), setEnd(stream, nullptr), true;
  return enqueue(stream, jobOf(fill)), true;
}

template <class Element>
void fillRowsOnStream(Address to, size_t pitch, Element value, size_t elements, size_t rows, Handle stream) {
  queueFill(*streamAt(stream), {to, pitch, value, sizeof value, elements, rows});
}

// The host waits only for memory that it can see.
template <class Element>
void fillRows(Address to, size_t pitch, Element value, size_t elements, size_t rows) {
  const auto stream = streamAt(0);
  if (queueFill(*stream, {to, pitch, value, sizeof value, elements, rows}) && allocationAt(to)->isHostVisible())
    waitFor(stream->last);
}

template <class Element>
void fillOnStream(Address to, Element value, size_t elements, Handle stream) {
  fillRowsOnStream(to, 0, value, elements, 1, stream);
}

template <class Element>
void fill(Address to, Element value, size_t elements) {
  fillRows(to, 0, value, elements, 1);
}

}  // namespace

DRIVER_CALL_IS(cuMemsetD8_v2, fill<uint8_t>);
DRIVER_CALL_IS(cuMemsetD16_v2, fill<uint16_t>);
DRIVER_CALL_IS(cuMemsetD32_v2, fill<uint32_t>);
DRIVER_CALL_IS(cuMemsetD8Async, fillOnStream<uint8_t>);
DRIVER_CALL_IS(cuMemsetD16Async, fillOnStream<uint16_t>);
DRIVER_CALL_IS(cuMemsetD32Async, fillOnStream<uint32_t>);
DRIVER_CALL_IS(cuMemsetD2D8_v2, fillRows<uint8_t>);
DRIVER_CALL_IS(cuMemsetD2D16_v2, fillRows<uint16_t>);
DRIVER_CALL_IS(cuMemsetD2D32_v2, fillRows<uint32_t>);
DRIVER_CALL_IS(cuMemsetD2D8Async, fillRowsOnStream<uint8_t>);
DRIVER_CALL_IS(cuMemsetD2D16Async, fillRowsOnStream<uint16_t>);
DRIVER_CALL_IS(cuMemsetD2D32Async, fillRowsOnStream<uint32_t>);

}  // namespace nogpu
