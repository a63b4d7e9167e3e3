#pragma once

#include <array>

#include "tasks.h"

namespace nogpu {

struct StreamCapture;

struct Stream {
  Handle handle = 0;
  Context* context;
  // It takes turns with the legacy stream. So does the per-thread one.
  bool isBlocking = true;
  int priority = 0;
  uint64_t id = 0;
  Pending last;
  // When it last got work. See pace.h.
  uint64_t turn = 0;
  // Set while it captures. The code in graphs/ manages it.
  std::shared_ptr<StreamCapture> capture;
  std::map<int, std::array<char, 64>> attributes;

  bool isLegacy() const { return handle == abi::kLegacyStream; }
};

constexpr int kGreatestPriority = -5;

std::shared_ptr<Stream> newStream(Context& context, Handle handle);

// 0, 1 and 2 are the default streams of the current context.
std::shared_ptr<Stream> streamAt(Handle handle);

// What new work on the stream must follow, including the implicit order with the legacy stream.
Pending endOf(const Stream& stream);
// Makes `work` the stream's newest work. It must already follow `endOf(stream)`.
void setEnd(Stream& stream, Pending work);
// The same for a wait or a record, which gives the GPU nothing to do.
void holdUntil(Stream& stream, Pending work);
// `endOf` and `setEnd` at once. It must not be capturing.
void enqueue(Stream& stream, Job job);

// What a host wait for the stream covers. For the legacy stream that includes the blocking streams, but not the
// reverse.
Pending awaitedIn(const Stream& stream);

// All the work that the context has been given.
Pending endOf(const Context& context);

}  // namespace nogpu
