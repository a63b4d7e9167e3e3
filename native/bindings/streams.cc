// Streams, events and waiting.
#include <chrono>
#include <thread>

#include "base/arguments.h"

namespace memtwin {

void Stream::destroy() {
  settle();
  if (raw) MEMTWIN_CU(cuStreamDestroy, raw);
}

bool Stream::isCapturing() const {
  // The legacy stream never captures, and asking about it is an error while a blocking stream does.
  if (!raw) return false;
  int status;
  MEMTWIN_CU(cuStreamIsCapturing, raw, &status);
  return status != cu::kCaptureStatusNone;
}

void Event::destroy() {
  if (raw) MEMTWIN_CU(cuEventDestroy, raw);
}

namespace {

Napi::Value openStream(const Arguments& arguments) {
  const size_t kind = arguments[1].choice({"legacy", "blocking", "non-blocking"});
  const auto stream = makeResource<Stream>(arguments[0].context());
  cu::Stream raw = nullptr;
  if (kind > 0) MEMTWIN_CU(cuStreamCreate, &raw, kind == 1 ? 0 : cu::kStreamNonBlocking);
  stream->raw = raw;
  return publish(arguments.env, stream);
}

std::shared_ptr<Event> newEvent(std::shared_ptr<Context> current, unsigned flags) {
  auto event = makeResource<Event>(std::move(current));
  cu::Event raw;
  MEMTWIN_CU(cuEventCreate, &raw, cu::kEventDisableTiming | flags);
  event->raw = raw;
  return event;
}

std::shared_ptr<Event> recordNewEvent(const Stream& stream, unsigned flags) {
  auto event = newEvent(stream.context, flags);
  MEMTWIN_CU(cuEventRecord, event->raw, stream.raw);
  return event;
}

Napi::Value openEvent(const Arguments& arguments) { return publish(arguments.env, newEvent(arguments[0].context(), 0)); }

void recordEvent(const Arguments& arguments) {
  const auto event = arguments[1].resource<Event>();
  const unsigned flags = arguments[2].optionalFlag() ? cu::kRecordExternal : 0;
  MEMTWIN_CU(cuEventRecordWithFlags, event->raw, arguments[0].stream()->raw, flags);
}

Napi::Value record(const Arguments& arguments) {
  return publish(arguments.env, recordNewEvent(*arguments[0].stream(), 0));
}

std::shared_ptr<Event> currentEvent(const Argument& handle) {
  auto event = handle.resource<Event>();
  event->context->makeCurrent();
  return event;
}

void wait(const Arguments& arguments) {
  const auto event = arguments[1].resource<Event>();
  const unsigned flags = arguments[2].optionalFlag() ? cu::kWaitExternal : 0;
  MEMTWIN_CU(cuStreamWaitEvent, arguments[0].stream()->raw, event->raw, flags);
}

// The duration is passed as the pointer's value, so there is no memory to keep alive for a graph's later runs.
void sleepOnDriversThread(void* microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(reinterpret_cast<uintptr_t>(microseconds)));
}

void queueHostFunction(const Arguments& arguments) {
  constexpr uint64_t kMaxMicroseconds = 10'000'000;
  void* const microseconds = reinterpret_cast<void*>(arguments[1].integer(kMaxMicroseconds));
  MEMTWIN_CU(cuLaunchHostFunc, arguments[0].stream()->raw, sleepOnDriversThread, microseconds);
}

void syncStream(const Arguments& arguments) { MEMTWIN_CU(cuStreamSynchronize, arguments[0].stream()->raw); }

void syncEvent(const Arguments& arguments) { MEMTWIN_CU(cuEventSynchronize, currentEvent(arguments[0])->raw); }

bool isDone(const char* call, cu::Result result) {
  if (result != cu::kNotReady) check(call, result);
  return result == cu::kSuccess;
}

bool isStreamDone(const Arguments& arguments) {
  return isDone("cuStreamQuery", driver().cuStreamQuery(arguments[0].stream()->raw));
}

bool isEventDone(const Arguments& arguments) {
  return isDone("cuEventQuery", driver().cuEventQuery(currentEvent(arguments[0])->raw));
}

class EventWaiter final : public Napi::AsyncWorker {
 public:
  static Napi::Value start(Napi::Env env, std::shared_ptr<Event> event) {
    std::unique_ptr<EventWaiter> waiter(new EventWaiter(env, std::move(event)));
    // Not Node-API's own promise, which leaks if its thread ends before it settles.
    const auto keepSettlers = Napi::Function::New(env, [&waiter](const Napi::CallbackInfo& info) {
      waiter->resolve_ = Napi::Persistent(info[0].As<Napi::Function>());
      waiter->reject_ = Napi::Persistent(info[1].As<Napi::Function>());
    });
    const auto promise = env.Global().Get("Promise").As<Napi::Function>().New({keepSettlers});
    waiter.release()->Queue();
    return promise;
  }

 private:
  EventWaiter(Napi::Env env, std::shared_ptr<Event> event)
      : AsyncWorker(env, "memtwin:wait"), event_(std::move(event)) {}

  void Execute() override {
    try {
      event_->context->makeCurrent();
      MEMTWIN_CU(cuEventSynchronize, event_->raw);
    } catch (const DriverError& error) {
      outcome_ = error;
    }
  }

  void OnOK() override {
    event_.reset();
    if (outcome_.result == cu::kSuccess) resolve_.Call({});
    else reject_.Call({toJavaScript(Env(), outcome_).Value()});
  }

  Napi::FunctionReference resolve_, reject_;
  std::shared_ptr<Event> event_;
  DriverError outcome_{"", cu::kSuccess};
};

Napi::Value whenEventDone(const Arguments& arguments) {
  return EventWaiter::start(arguments.env, arguments[0].resource<Event>());
}

// It waits on an event, since waiting on the stream itself would break a capture that begins meanwhile.
Napi::Value whenStreamDone(const Arguments& arguments) {
  const auto stream = arguments[0].stream();
  if (stream->isCapturing()) arguments[0].refuse("a stream that is not capturing");
  return EventWaiter::start(arguments.env, recordNewEvent(*stream, cu::kEventBlockingSync));
}

}  // namespace

void defineStreams(Napi::Object exports) {
  define<openStream>(exports, "openStream");
  define<record>(exports, "record");
  define<openEvent>(exports, "openEvent");
  define<recordEvent>(exports, "recordEvent");
  define<wait>(exports, "wait");
  define<queueHostFunction>(exports, "queueHostFunction");
  define<syncStream>(exports, "syncStream");
  define<syncEvent>(exports, "syncEvent");
  define<isStreamDone>(exports, "isStreamDone");
  define<isEventDone>(exports, "isEventDone");
  define<whenStreamDone>(exports, "whenStreamDone");
  define<whenEventDone>(exports, "whenEventDone");
}

}  // namespace memtwin
