// Contexts, streams, events, and the calls that wait.
#include "../kernels/modules.h"
#include "../places/places.h"
#include "queues.h"
#include "unloads.h"
#include "work.h"

namespace recorder {

using namespace driver;

namespace {

void createStream(Call& call, bool isBlocking) {
  call.log("create-stream id isBlocking", {call.result(0), isBlocking});
  if (!call.status) noteStream(call.result(0), isBlocking);
}

// Streams and events are logged as destroyed before the call, since another thread may get the same handle right after.
void destroyStream(Call& call) {
  call.log("destroy-stream id", {call.at(0)});
  forgetStream(call.at(0));
}

void destroyEvent(Call& call) {
  call.log("destroy-event event", {call.at(0)});
  watch::forgetEvent(call.at(0));
}

void logIfRefused(Call& call) {
  if (call.status) call.log("refused");
}

// In a capture, records and waits only make edges, or nodes that are listed when the graph is instantiated.
void record(Call& call) {
  if (!call.status && isCapturing(call.streamAt(1))) return;
  call.stream = call.streamAt(1);
  call.log("record event", {call.at(0)});
  if (!call.status) watch::recorded(call.at(0), queueOf(call));
}

void wait(Call& call) {
  if (!call.status && isCapturing(call.streamAt(0))) return;
  call.stream = call.streamAt(0);
  call.log("wait event", {call.at(1)});
  if (!call.status) watch::waitsFor(queueOf(call), call.at(1));
}

void syncStream(Call& call) {
  if (call.status == kNotReady) return;
  call.stream = call.streamAt(0);
  call.log("sync-stream");
  if (call.status) return;
  noteWaitForStream(call);
  modules::letRest();
}

void syncEvent(Call& call, Handle event) {
  if (call.status == kNotReady) return;
  call.log("sync-event event", {event});
  if (!call.status) watch::hostWaitedForEvent(event);
}

void syncContext(Call& call, Handle context) {
  call.log("sync-context id", {context});
  // torch.profiler synchronizes as it stops, which is how its use is detected.
  if (isCalledBy(kProfiler)) call.log("profiler");
  if (call.status) return;
  noteWaitForContext(context);
  if (context == call.context) unloads::catchUp(context);
  modules::letRest();
}

// Its slots: stream, address, value, flags. A 32-bit value shares its slot with the flags.
template <ValueOperation operation>
void valueStep(Call& call) {
  if (!runsOn(call, call.streamAt(0))) return;
  const bool isWide = operation == kWait64 || operation == kWrite64;
  const auto flags = static_cast<uint32_t>(isWide ? call.at<uint32_t>(3) : call.at(2) >> 32);
  logValueStep(call, {operation, call.at(1), call.at(2), flags, {}});
}

void valueSteps(Call& call) {
  if (!runsOn(call, call.streamAt(0))) return;
  if (call.status) return call.log("write-value");
  for (uint32_t index = 0; index < call.at<uint32_t>(1); index++) logValueStep(call, call.at<ValueStep*>(2)[index]);
}

void mayWaitForHost(Call&) { modules::beforeWaitForHost(); }

void waitOutside(Call& call) {
  if (runsOn(call, call.streamAt(3))) call.log("wait-outside");
}

}  // namespace

Handlers orderHandlers() {
  return {
      {"cuCtxSetCurrent cuCtxPushCurrent_v2",
       [](Call& c) {
         if (!c.status) meter::prepare(c.at(0));
       }},
      {"cuDevicePrimaryCtxRetain cuCtxCreate_v2 cuCtxCreate_v3 cuCtxCreate_v4",
       [](Call& c) { meter::prepare(c.result(0)); }},
      {"cuStreamCreate cuStreamCreateWithPriority",
       [](Call& c) { createStream(c, !(c.at<uint32_t>(1) & kNonBlocking)); }},
      {"cuGreenCtxStreamCreate", [](Call& c) { createStream(c, false); }},
      {"cuStreamDestroy cuStreamDestroy_v2", logIfRefused, destroyStream},
      {"cuEventDestroy cuEventDestroy_v2", logIfRefused, destroyEvent},
      {"cuIpcOpenEventHandle", [](Call& c) { c.log("import-event event", {c.result(0)}); }},
      {"cuEventRecord cuEventRecordWithFlags", record},
      {"cuStreamWaitEvent", wait},
      {"cuCtxRecordEvent",
       [](Call& c) {
         c.log("record-context id event", {c.at(0), c.at(1)});
       }},
      {"cuCtxWaitEvent",
       [](Call& c) {
         c.log("wait-context id event", {c.at(0), c.at(1)});
       }},
      {"cuStreamSynchronize cuStreamQuery", syncStream},
      {"cuEventSynchronize cuEventQuery", [](Call& c) { syncEvent(c, c.at(0)); }},
      // It succeeds only if both events have happened.
      {"cuEventElapsedTime cuEventElapsedTime_v2", [](Call& c) { syncEvent(c, c.at(1)), syncEvent(c, c.at(2)); }},
      {"cuCtxSynchronize", [](Call& c) { syncContext(c, c.context); }},
      {"cuCtxSynchronize_v2", [](Call& c) { syncContext(c, c.at(0) ? c.at(0) : c.context); }},
      {"cuStreamWaitValue32 cuStreamWaitValue32_v2", valueStep<kWait32>, mayWaitForHost},
      {"cuStreamWaitValue64 cuStreamWaitValue64_v2", valueStep<kWait64>, mayWaitForHost},
      {"cuStreamWriteValue32 cuStreamWriteValue32_v2", valueStep<kWrite32>},
      {"cuStreamWriteValue64 cuStreamWriteValue64_v2", valueStep<kWrite64>},
      {"cuStreamBatchMemOp cuStreamBatchMemOp_v2", valueSteps, mayWaitForHost},
      {"cuWaitExternalSemaphoresAsync", waitOutside, mayWaitForHost},
  };
}

}  // namespace recorder
