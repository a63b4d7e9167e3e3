// Streams, and the order among them.
#include "streams.h"

#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "../memory/pools.h"
#include "pace.h"

namespace nogpu {
namespace {

auto& streams = lasting<Handles<Stream>>();
// By their context and their thread's number.
auto& perThreadStreams = lasting<std::map<std::pair<Context*, uint64_t>, std::shared_ptr<Stream>>>();

// The newest work of each stream that may be pending, by the stream's id. It stays if the stream is destroyed.
struct Busy {
  const Context* context;
  bool isBlocking;
  Pending last;
};
auto& busy = lasting<std::map<uint64_t, Busy>>();

Pending endOfStreams(const Context& context, bool isOnlyBlocking) {
  std::vector<Pending> ends;
  for (auto each = busy.begin(); each != busy.end();) {
    const auto& [owner, isBlocking, last] = each->second;
    if (owner == &context && (isBlocking || !isOnlyBlocking)) ends.push_back(last);
    each = isDone(last) ? busy.erase(each) : std::next(each);
  }
  return schedule(ends);
}

std::shared_ptr<Stream> perThreadStreamOf(Context& context) {
  static uint64_t lastThread = 0;
  static thread_local const uint64_t thread = ++lastThread;
  std::shared_ptr<Stream>& stream = perThreadStreams[{&context, thread}];
  return stream ? stream : stream = newStream(context, abi::kPerThreadStream);
}

void endStreamsOf(Context& context) {
  const auto ends = [&](Stream& stream) { return stream.context == &context && (noteDestroyed(stream), true); };
  streams.removeEach(ends);
  for (auto each = perThreadStreams.begin(); each != perThreadStreams.end();)
    each = ends(*each->second) ? perThreadStreams.erase(each) : std::next(each);
}
[[maybe_unused]] const bool endsStreams = whenContextEnds(endStreamsOf);

void createStream(Handle* handle, unsigned flags, int priority) {
  require(handle && flags <= abi::kNonBlocking);
  const auto stream = streams.add(newStream(currentContext(), 0));
  stream->isBlocking = !flags;
  stream->priority = std::min(std::max(priority, kGreatestPriority), 0);
  *handle = stream->handle;
}

void destroyStream(Handle handle) {
  noteDestroyed(*streams.toDestroy(handle));
  streams.remove(handle);
}

}  // namespace

std::shared_ptr<Stream> newStream(Context& context, Handle handle) {
  static uint64_t lastId = 0;
  const auto stream = std::make_shared<Stream>();
  stream->handle = handle, stream->context = &context, stream->id = ++lastId;
  return stream;
}

std::shared_ptr<Stream> streamAt(Handle handle) {
  if (handle > abi::kPerThreadStream) return streams.at(handle);
  const bool isPerThread = handle ? handle == abi::kPerThreadStream : isPerThreadCall();
  return isPerThread ? perThreadStreamOf(currentContext()) : currentContext().legacy;
}

Pending endOf(const Stream& stream) {
  if (!isAnyWorkPending()) return nullptr;
  if (stream.isLegacy()) return endOfStreams(*stream.context, true);
  return schedule({stream.last, stream.isBlocking ? stream.context->legacy->last : nullptr});
}

Pending awaitedIn(const Stream& stream) { return stream.isLegacy() ? endOf(stream) : stream.last; }

Pending endOf(const Context& context) { return isAnyWorkPending() ? endOfStreams(context, false) : nullptr; }

void setEnd(Stream& stream, Pending work) {
  stream.turn = pace::nextTurn();
  holdUntil(stream, std::move(work));
}

void holdUntil(Stream& stream, Pending work) {
  if (work) busy[stream.id] = {stream.context, stream.isBlocking, work};
  stream.last = std::move(work);
}

void enqueue(Stream& stream, Job job) {
  const Pending before = endOf(stream);
  setEnd(stream, before ? schedule({before}, std::move(job)) : schedule({}, std::move(job)));
}

DRIVER_CALL(cuStreamCreate, Handle* handle, unsigned flags) { createStream(handle, flags, 0); }
DRIVER_CALL_IS(cuStreamCreateWithPriority, createStream);
DRIVER_CALL_IS(cuStreamDestroy, destroyStream);
DRIVER_CALL_IS(cuStreamDestroy_v2, destroyStream);

DRIVER_CALL(cuStreamSynchronize, Handle handle) {
  const auto stream = streamAt(handle);
  checkWaitFor(*stream);
  waitFor(awaitedIn(*stream));
  trimPoolsToThresholds();
}

DRIVER_CALL(cuStreamQuery, Handle handle) {
  const auto stream = streamAt(handle);
  checkWaitFor(*stream);
  if (pace::seemsBusy(stream->turn) || !isDone(awaitedIn(*stream))) answer(kNotReady);
}

}  // namespace nogpu
