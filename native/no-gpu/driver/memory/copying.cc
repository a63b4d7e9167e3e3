// The calls that copy.
#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "allocations.h"
#include "transfers.h"

namespace nogpu {
namespace {

using abi::Copy3d;

constexpr int kInStreamOrder = 1, kInAnyOrder = 3;

Copy3d::End endAt(int type, Address address, uint64_t pitch = 0, uint64_t rows = 0) {
  return {0, 0, 0, 0, type, address, address, 0, 0, pitch, rows};
}

Copy3d plainCopy(int toType, Address to, int fromType, Address from, size_t bytes) {
  return {endAt(fromType, from), endAt(toType, to), bytes, 1, 1};
}

bool isOnGpu(const Copy3d::End& end) {
  const Allocation* allocation = allocationAt(startOf(end));
  return allocation && !allocation->isHostVisible();
}

// The copy has been checked.
void queueCopy(Stream& stream, const Copy3d& copy, bool isReadAtOnce = false) {
  const bool isCaptured = isCapturing(stream);
  if (isEmpty(copy)) return;
  if (isCaptured) return capture(stream, copy);
  if (!isAnyWorkPending()) return runNow(copy), setEnd(stream, nullptr);
  const bool blocks = blocksHost(copy);
  enqueue(stream, jobOf(copy, !blocks && (isReadAtOnce || readsPageable(copy))));
  if (blocks) waitFor(stream.last);
}

void copyOnStream(const Copy3d& copy, Handle handle) {
  const auto stream = streamAt(handle);
  check(copy);
  queueCopy(*stream, copy);
  if (!isEmpty(copy) && blocksHost(copy) && !stream->capture) waitFor(nullptr);
}

// The host waits, unless the copy is between two GPU buffers.
void copyAndWait(const Copy3d& copy) {
  const auto stream = streamAt(0);
  check(copy);
  if (isEmpty(copy)) return;
  refuseIfCapturing(*stream);
  queueCopy(*stream, copy);
  if (!isOnGpu(copy.from) || !isOnGpu(copy.to)) waitFor(stream->last);
}

template <int toType, int fromType>
void copyBytesAndWait(Address to, Address from, size_t bytes) {
  copyAndWait(plainCopy(toType, to, fromType, from, bytes));
}

template <int toType, int fromType>
void copyBytesOnStream(Address to, Address from, size_t bytes, Handle stream) {
  copyOnStream(plainCopy(toType, to, fromType, from, bytes), stream);
}

void copyRowsAndWait(const abi::Copy2d* copy) { copyAndWait(abi::inLayers(given(copy))); }
void copyLayersAndWait(const Copy3d* copy) { copyAndWait(given(copy)); }
void copyLayersOnStream(const Copy3d* copy, Handle stream) { copyOnStream(given(copy), stream); }

struct BatchedCopy {
  Copy3d copy;
  int sourceOrder;
};

// If any copy is invalid, none is queued.
void queueBatch(const std::vector<BatchedCopy>& batch, size_t* failedIndex, Handle handle) {
  const auto stream = streamAt(handle);
  require(!stream->isLegacy() && !batch.empty());
  for (size_t index = 0; index < batch.size(); index++) {
    storeIfAsked(failedIndex, index);
    require(batch[index].sourceOrder >= kInStreamOrder && batch[index].sourceOrder <= kInAnyOrder);
    check(batch[index].copy);
  }
  storeIfAsked(failedIndex, ~size_t{0});
  refuseIfCapturing(*stream);
  for (const auto& [copy, sourceOrder] : batch) queueCopy(*stream, copy, sourceOrder == abi::kReadDuringCall);
}

void copyBatch(const Address* targets, const Address* sources, const size_t* sizes, size_t count,
               const abi::CopyAttributes* attributes, const size_t* firsts, size_t attributeCount, size_t* failedIndex,
               Handle stream) {
  require(targets && sources && sizes && attributes && firsts && attributeCount > 0 && firsts[0] == 0);
  std::vector<BatchedCopy> batch;
  for (size_t index = 0, which = 0; index < count; index++) {
    while (which + 1 < attributeCount && firsts[which + 1] <= index) which++;
    batch.push_back({plainCopy(kUnifiedMemory, targets[index], kUnifiedMemory, sources[index], sizes[index]),
                     attributes[which].sourceOrder});
  }
  queueBatch(batch, failedIndex, stream);
}

void copyBatch3d(size_t count, const abi::BatchedCopy3d* copies, size_t* failedIndex, uint64_t flags, Handle stream) {
  require(copies && flags == 0);
  std::vector<BatchedCopy> batch;
  const auto endOf = [](const abi::BatchedCopy3d::End& end) {
    require(end.type == abi::kPointerOperand);
    return endAt(kUnifiedMemory, end.address, end.pitch, end.rows);
  };
  for (const abi::BatchedCopy3d* each = copies; each != copies + count; each++)
    batch.push_back({{endOf(each->from), endOf(each->to), each->bytes, each->rows, each->layers}, each->sourceOrder});
  queueBatch(batch, failedIndex, stream);
}

}  // namespace

DRIVER_CALL_IS(cuMemcpy, copyBytesAndWait<kUnifiedMemory, kUnifiedMemory>);
DRIVER_CALL_IS(cuMemcpyHtoD_v2, copyBytesAndWait<kDeviceMemory, kHostMemory>);
DRIVER_CALL_IS(cuMemcpyDtoH_v2, copyBytesAndWait<kHostMemory, kDeviceMemory>);
DRIVER_CALL_IS(cuMemcpyDtoD_v2, copyBytesAndWait<kDeviceMemory, kDeviceMemory>);
DRIVER_CALL_IS(cuMemcpyAsync, copyBytesOnStream<kUnifiedMemory, kUnifiedMemory>);
DRIVER_CALL_IS(cuMemcpyHtoDAsync_v2, copyBytesOnStream<kDeviceMemory, kHostMemory>);
DRIVER_CALL_IS(cuMemcpyDtoHAsync_v2, copyBytesOnStream<kHostMemory, kDeviceMemory>);
DRIVER_CALL_IS(cuMemcpyDtoDAsync_v2, copyBytesOnStream<kDeviceMemory, kDeviceMemory>);

DRIVER_CALL(cuMemcpyPeer, Address to, Handle, Address from, Handle, size_t bytes) {
  copyBytesAndWait<kDeviceMemory, kDeviceMemory>(to, from, bytes);
}

DRIVER_CALL(cuMemcpyPeerAsync, Address to, Handle, Address from, Handle, size_t bytes, Handle stream) {
  copyBytesOnStream<kDeviceMemory, kDeviceMemory>(to, from, bytes, stream);
}

DRIVER_CALL_IS(cuMemcpy2D_v2, copyRowsAndWait);
DRIVER_CALL_IS(cuMemcpy2DUnaligned_v2, copyRowsAndWait);
DRIVER_CALL(cuMemcpy2DAsync_v2, const abi::Copy2d* copy, Handle stream) {
  copyOnStream(abi::inLayers(given(copy)), stream);
}

DRIVER_CALL_IS(cuMemcpy3D_v2, copyLayersAndWait);
DRIVER_CALL_IS(cuMemcpy3DPeer, copyLayersAndWait);
DRIVER_CALL_IS(cuMemcpy3DAsync_v2, copyLayersOnStream);
DRIVER_CALL_IS(cuMemcpy3DPeerAsync, copyLayersOnStream);

DRIVER_CALL_IS(cuMemcpyBatchAsync, copyBatch);
DRIVER_CALL_IS(cuMemcpy3DBatchAsync, copyBatch3d);

DRIVER_CALL(cuMemcpyBatchAsync_v2, const Address* targets, const Address* sources, const size_t* sizes, size_t count,
            const abi::CopyAttributes* attributes, const size_t* firsts, size_t attributeCount, Handle stream) {
  copyBatch(targets, sources, sizes, count, attributes, firsts, attributeCount, nullptr, stream);
}

DRIVER_CALL(cuMemcpy3DBatchAsync_v2, size_t count, const abi::BatchedCopy3d* copies, uint64_t flags, Handle stream) {
  copyBatch3d(count, copies, nullptr, flags, stream);
}

}  // namespace nogpu
