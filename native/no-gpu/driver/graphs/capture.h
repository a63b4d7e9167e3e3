// How captures affect the calls that are not about graphs. Each function here may throw, and may also _ruin_ a capture,
// which is to invalidate it.
#pragma once

#include <variant>

#include "../kernels/launch.h"
#include "../order/events.h"

namespace nogpu {

// Before a call that is unsafe during a capture, such as cuMemAlloc.
void refuseIfUnsafe();

// Call before giving work to a stream. If it gives true, pass the work to `capture` instead of queuing it.
bool isCapturing(Stream& stream);
using CapturedWork = std::variant<KernelLaunch, abi::Copy3d, abi::FillNode, abi::HostNode, std::vector<abi::ValueStep>>;
// The work has been checked, and is not empty.
void capture(Stream& stream, CapturedWork work);
// Before work that no graph can hold, such as a prefetch.
void refuseIfCapturing(Stream& stream);
// For a call on the stream that has failed. It does nothing if the stream does not capture.
void ruinCapture(Stream& stream);

// Runs `checks`, and ruins the stream's capture if they fail. Most refusals leave a capture intact, and skip this.
template <class Checks>
auto ruiningOnFailure(Stream& stream, Checks checks) try {
  return checks();
} catch (Status) {
  ruinCapture(stream);
  throw;
}

// Call before recording or waiting on a stream. Each gives true if the capture has handled the call.
bool captureRecord(Stream& stream, const std::shared_ptr<Event>& event, bool isExternal);
bool captureWait(Stream& stream, const std::shared_ptr<Event>& event, bool isExternal);
// Call these two only if `isCapturing` gave true for the stream.
Address captureAllocation(Stream& stream, Device& device, uint64_t bytes);
void captureFree(Stream& stream, Address address);

// Call before the host waits for the object, or asks whether it is done.
void checkWaitFor(Stream& stream);
void checkWaitFor(Event& event);
void checkWaitFor(Context& context);
// Call before the host asks for an event's time.
void checkTimed(const Event& event);

// Call when the program destroys the stream, or its context.
void noteDestroyed(Stream& stream);
// Call when the program frees graph memory outside any graph. `work` is what the free follows on its stream, or null.
void freeGraphMemory(Address address, const Pending& work);

}  // namespace nogpu
