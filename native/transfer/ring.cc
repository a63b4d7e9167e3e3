#include "transfer/ring.h"

namespace memtwin {
namespace {

// How a transfer is cut up. `storedBytes` is the size of an element on the GPU and in the ring.
struct Chunks {
  Chunks(const Ring::Transfer& transfer, size_t storedBytes)
      : total(transfer.elements), each(transfer.chunkBytes / storedBytes), count((total + each - 1) / each) {}

  size_t firstElement(size_t chunk) const { return chunk * each; }
  size_t elements(size_t chunk) const { return std::min(each, total - chunk * each); }

  const size_t total, each, count;
};

cu::Address addressOf(const uint8_t* host) { return reinterpret_cast<cu::Address>(host); }

}  // namespace

void Ring::open() {
  if (!pinned_) {
    void* pinned;
    MEMTWIN_CU(cuMemHostAlloc, &pinned, slots_.size() * slotBytes_, 0);
    pinned_ = static_cast<uint8_t*>(pinned);
  }
  for (Slot& slot : slots_) {
    if (slot.copied) continue;
    cu::Event event;
    MEMTWIN_CU(cuEventCreate, &event, cu::kEventDisableTiming);
    slot.copied = event;
  }
}

void Ring::close() {
  for (Slot& slot : slots_) {
    if (slot.copied) MEMTWIN_CU(cuEventDestroy, slot.copied);
    slot.copied = nullptr;
  }
  if (pinned_) MEMTWIN_CU(cuMemFreeHost, pinned_);
  pinned_ = nullptr;
}

template <class Steps>
void Ring::run(cu::Stream stream, Steps steps) {
  open();
  try {
    steps();
  } catch (...) {
    // When the caller hears of the failure, no thread may still be using its array, and no copy may be using the ring.
    for (Slot& slot : slots_) crew_.finish(slot.job);
    driver().cuStreamSynchronize(stream);
    throw;
  }
}

void Ring::upload(const Transfer& transfer) {
  const Codec& codec = transfer.codec;
  const Chunks chunks(transfer, codec.toBytes);
  const size_t lead = slots_.size() / 2;

  const auto startFilling = [&](size_t chunk) {
    Slot& slot = slotOf(chunk);
    if (chunk >= slots_.size()) MEMTWIN_CU(cuEventSynchronize, slot.copied);
    const uint8_t* from = transfer.array + chunks.firstElement(chunk) * codec.fromBytes;
    slot.job = {codec, from, stagingOf(chunk), chunks.elements(chunk)};
    crew_.start(slot.job);
  };
  const auto send = [&](size_t chunk) {
    crew_.finish(slotOf(chunk).job);
    MEMTWIN_CU(cuMemcpyAsync, transfer.device + chunks.firstElement(chunk) * codec.toBytes, addressOf(stagingOf(chunk)),
               chunks.elements(chunk) * codec.toBytes, transfer.stream);
    if (chunk + slots_.size() < chunks.count) MEMTWIN_CU(cuEventRecord, slotOf(chunk).copied, transfer.stream);
  };

  run(transfer.stream, [&] {
    for (size_t step = 0; step < chunks.count + lead; step++) {
      if (step >= lead) send(step - lead);
      if (step < chunks.count) startFilling(step);
    }
    MEMTWIN_CU(cuStreamSynchronize, transfer.stream);
  });
}

void Ring::download(const Transfer& transfer) {
  const Codec& codec = transfer.codec;
  const Chunks chunks(transfer, codec.fromBytes);
  const size_t lead = slots_.size() / 2;

  const auto fetch = [&](size_t chunk) {
    crew_.finish(slotOf(chunk).job);
    const cu::Address from = transfer.device + chunks.firstElement(chunk) * codec.fromBytes;
    MEMTWIN_CU(cuMemcpyAsync, addressOf(stagingOf(chunk)), from, chunks.elements(chunk) * codec.fromBytes,
               transfer.stream);
    MEMTWIN_CU(cuEventRecord, slotOf(chunk).copied, transfer.stream);
  };
  const auto startDraining = [&](size_t chunk) {
    Slot& slot = slotOf(chunk);
    MEMTWIN_CU(cuEventSynchronize, slot.copied);
    uint8_t* to = transfer.array + chunks.firstElement(chunk) * codec.toBytes;
    slot.job = {codec, stagingOf(chunk), to, chunks.elements(chunk)};
    crew_.start(slot.job);
  };

  run(transfer.stream, [&] {
    for (size_t step = 0; step < chunks.count + lead; step++) {
      if (step >= lead) startDraining(step - lead);
      if (step < chunks.count) fetch(step);
    }
    for (Slot& slot : slots_) crew_.finish(slot.job);
    MEMTWIN_CU(cuStreamSynchronize, transfer.stream);
  });
}

}  // namespace memtwin
