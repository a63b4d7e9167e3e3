#include "values.h"

#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "../memory/allocations.h"
#include "../memory/bytes.h"

namespace nogpu {
namespace {

using abi::ValueStep;

enum Comparison : unsigned { kAtLeast, kEqual, kAnyBit, kAnyBitClearInBoth };
constexpr int kFlushRemoteWrites = 3, kBarrier = 6;

bool isWait(const ValueStep& step) { return step.operation == abi::kWait32 || step.operation == abi::kWait64; }
bool isWrite(const ValueStep& step) { return step.operation == abi::kWrite32 || step.operation == abi::kWrite64; }
size_t bytesOf(const ValueStep& step) {
  return step.operation == abi::kWait64 || step.operation == abi::kWrite64 ? 8 : 4;
}

bool isMet(const ValueStep& step) {
  // The kernel that would have stored the value does not run, and the stream would wait for ever.
  const Allocation* allocation = allocationAt(step.address);
  if (!allocation || allocation->isKernelsOutput) return true;
  uint64_t seen = 0;
  readBytes(&seen, step.address, bytesOf(step));
  // A 32-bit value goes to the top, so that it wraps around as a 64-bit one does.
  const int shift = 64 - 8 * bytesOf(step);
  const uint64_t have = seen << shift, want = step.value << shift;
  switch (step.flags) {
    case kAtLeast: return static_cast<int64_t>(have - want) >= 0;
    case kEqual: return have == want;
    case kAnyBit: return have & want;
    default: return ~(have | want) >> shift;
  }
}

void checkShape(const ValueStep& step) {
  if (step.operation == kBarrier) return;
  require(step.operation != kFlushRemoteWrites, kNotSupported);
  require(isWait(step) ? step.flags <= kAnyBitClearInBoth : isWrite(step) && step.flags <= 1);
  require(step.address % bytesOf(step) == 0);
}

// The address may be invalid, since the driver never checks that of a captured write.
void write(const ValueStep& step) {
  if (allocationAt(step.address)) writeBytes(step.address, &step.value, bytesOf(step));
}

void queueSteps(Handle handle, std::vector<ValueStep> steps) {
  const auto stream = streamAt(handle);
  for (const ValueStep& step : steps) stream->capture ? checkShape(step) : check(step);
  if (steps.empty()) return;
  if (isCapturing(*stream)) return capture(*stream, std::move(steps));
  for (const ValueStep& step : steps) enqueue(*stream, jobOf(step));
}

template <int operation, class Value>
void queueStep(Handle handle, Address address, Value value, unsigned flags) {
  queueSteps(handle, {{operation, address, value, flags, {}}});
}

void queueBatch(Handle handle, unsigned count, const ValueStep* steps, unsigned flags) {
  require(flags == 0 && count <= 256 && (steps || count == 0));
  queueSteps(handle, {steps, steps + count});
}

}  // namespace

void check(const ValueStep& step) {
  checkShape(step);
  if (step.operation == kBarrier) return;
  Allocation& allocation = given(allocationAt(step.address));
  require(step.address + bytesOf(step) <= usableEnd(allocation, step.address));
  allocation.isTarget |= isWrite(step);
}

Job jobOf(const ValueStep& step) {
  if (isWait(step)) return {{}, nullptr, [step] { return isMet(step); }};
  return isWrite(step) ? Job{[step] { write(step); }} : Job{};
}

DRIVER_CALL_IS(cuStreamWaitValue32, queueStep<abi::kWait32, uint32_t>);
DRIVER_CALL_IS(cuStreamWaitValue32_v2, queueStep<abi::kWait32, uint32_t>);
DRIVER_CALL_IS(cuStreamWaitValue64, queueStep<abi::kWait64, uint64_t>);
DRIVER_CALL_IS(cuStreamWaitValue64_v2, queueStep<abi::kWait64, uint64_t>);
DRIVER_CALL_IS(cuStreamWriteValue32, queueStep<abi::kWrite32, uint32_t>);
DRIVER_CALL_IS(cuStreamWriteValue32_v2, queueStep<abi::kWrite32, uint32_t>);
DRIVER_CALL_IS(cuStreamWriteValue64, queueStep<abi::kWrite64, uint64_t>);
DRIVER_CALL_IS(cuStreamWriteValue64_v2, queueStep<abi::kWrite64, uint64_t>);
DRIVER_CALL_IS(cuStreamBatchMemOp, queueBatch);
DRIVER_CALL_IS(cuStreamBatchMemOp_v2, queueBatch);

}  // namespace nogpu
