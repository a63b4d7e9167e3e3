#include "events.h"

#include "../entry/entry.h"
#include "../graphs/capture.h"
#include "../memory/pools.h"
#include "pace.h"

namespace nogpu {
namespace {

constexpr unsigned kNoTiming = 2, kBetweenProcesses = 4, kAllFlags = 7, kExternal = 1;

auto& events = lasting<Handles<Event>>();

[[maybe_unused]] const bool endsEvents = whenContextEnds(
    [](Context& context) { events.removeEach([&](const Event& event) { return event.context == &context; }); });

void recordOnStream(Handle handle, Handle streamHandle, unsigned flags) {
  const auto event = eventAt(handle);
  const auto stream = streamAt(streamHandle);
  require(flags <= kExternal);
  require(event->context == stream->context, kInvalidHandle);
  if (captureRecord(*stream, event, flags)) return;
  require(!flags, kIllegalState);
  record(*event, endOf(*stream));
  // The stream's later work must not seem to come before the event's time.
  holdUntil(*stream, event->latest.work);
}

void destroyEvent(Handle handle) {
  events.toDestroy(handle);
  events.remove(handle);
}

void elapsedTime(float* millis, Handle first, Handle second) {
  require(millis, kInvalidHandle);
  const auto begin = eventAt(first), end = eventAt(second);
  require(begin->context == end->context, kInvalidHandle);
  for (Event* event : {begin.get(), end.get()}) {
    require(event->keepsTime, kInvalidHandle);
    checkTimed(*event);
    require(event->isRecorded, kInvalidHandle);
  }
  if (!isDone(begin->latest.work) || !isDone(end->latest.work)) return answer(kNotReady);
  pace::noteWait();
  *millis = 1000 * (*end->latest.seconds - *begin->latest.seconds);
}

}  // namespace

std::shared_ptr<Event> eventAt(Handle handle, Status otherwise) { return events.at(handle, otherwise); }

void record(Event& event, const Pending& work) {
  event.isRecorded = true;
  event.capture = nullptr;
  event.latest = {work, nullptr, pace::lastTurn()};
  if (!event.keepsTime) return;
  const auto seconds = event.latest.seconds = std::make_shared<double>();
  event.latest.work = schedule({work}, {[seconds] { *seconds = pace::nanosNow() / 1e9; }});
}

DRIVER_CALL(cuEventCreate, Handle* handle, unsigned flags) {
  Context& context = currentContext();
  require(handle && flags <= kAllFlags && (!(flags & kBetweenProcesses) || flags & kNoTiming));
  const auto event = events.add();
  event->context = &context, event->keepsTime = !(flags & kNoTiming);
  *handle = event->handle;
}

DRIVER_CALL_IS(cuEventDestroy, destroyEvent);
DRIVER_CALL_IS(cuEventDestroy_v2, destroyEvent);
DRIVER_CALL(cuEventRecord, Handle event, Handle stream) { recordOnStream(event, stream, 0); }
DRIVER_CALL_IS(cuEventRecordWithFlags, recordOnStream);
DRIVER_CALL_IS(cuEventElapsedTime, elapsedTime);
DRIVER_CALL_IS(cuEventElapsedTime_v2, elapsedTime);

DRIVER_CALL(cuStreamWaitEvent, Handle streamHandle, Handle handle, unsigned flags) {
  const auto stream = streamAt(streamHandle);
  const auto event = ruiningOnFailure(*stream, [&] { return eventAt(handle); });
  require(flags <= kExternal);
  if (captureWait(*stream, event, flags)) return;
  require(!flags, kIllegalState);
  if (event->isRecorded && isAnyWorkPending()) holdUntil(*stream, schedule({endOf(*stream), event->latest.work}));
}

DRIVER_CALL(cuEventSynchronize, Handle handle) {
  const auto event = eventAt(handle);
  checkWaitFor(*event);
  waitFor(event->latest.work);
  trimPoolsToThresholds();
}

DRIVER_CALL(cuEventQuery, Handle handle) {
  const auto event = eventAt(handle);
  checkWaitFor(*event);
  if (pace::seemsBusy(event->latest.turn) || !isDone(event->latest.work)) answer(kNotReady);
}

DRIVER_CALL(cuCtxRecordEvent, Handle contextHandle, Handle handle) {
  Context& context = contextOrCurrent(contextHandle);
  const auto event = eventAt(handle);
  require(event->context == &context, kInvalidHandle);
  checkWaitFor(context);
  record(*event, endOf(context));
}

DRIVER_CALL(cuCtxWaitEvent, Handle contextHandle, Handle handle) {
  checkWaitFor(contextOrCurrent(contextHandle));
  if (!isDone(eventAt(handle)->latest.work)) refuseAsUnsupported("an event that a host function or a value holds up");
}

}  // namespace nogpu
