// What a capture does to the calls that are not about graphs. Each of these may throw, and ruin a capture as it does.
#pragma once

#include <variant>

#include "../kernels/launch.h"
#include "../order/events.h"

namespace nogpu {

// Before a call that is unsafe during a capture, such as cuMemAlloc.
void refuseIfUnsafe();

// Before any work is given to a stream. If it is true, the work goes to `capture`, and else on the stream.
bool isCapturing(Stream& stream);
using CapturedWork = std::variant<KernelLaunch, abi::Copy3d, abi::FillNode, abi::HostNode, std::vector<abi::ValueStep>>;
// The work has been checked, and is not empty.
void capture(Stream& stream, CapturedWork work);
// Before work that no graph can hold, such as a prefetch.
void refuseIfCapturing(Stream& stream);
// For a call on the stream that has failed. It does nothing if the stream does not capture.
void ruinCapture(Stream& stream);

// For the calls whose refusal ruins the stream's capture. Most leave it as it was.
template <class Checks>
auto ruiningOnFailure(Stream& stream, Checks checks) try {
  return checks();
} catch (Status) {
  ruinCapture(stream);
  throw;
}

// Each comes before the stream's own handling of the call, and gives true if it has dealt with it.
bool captureRecord(Stream& stream, const std::shared_ptr<Event>& event, bool isExternal);
bool captureWait(Stream& stream, const std::shared_ptr<Event>& event, bool isExternal);
// These two are only for a stream of which `isCapturing` was true.
Address captureAllocation(Stream& stream, Device& device, uint64_t bytes);
void captureFree(Stream& stream, Address address);

// Before the host waits for one, or asks whether it is done.
void checkWaitFor(Stream& stream);
void checkWaitFor(Event& event);
void checkWaitFor(Context& context);
// Before the host asks when it happened.
void checkTimed(const Event& event);

// The program has destroyed it, or its context.
void noteDestroyed(Stream& stream);
// The program has freed graph memory, outside any graph. `work` is where in a stream, or null.
void freeGraphMemory(Address address, const Pending& work);

}  // namespace nogpu
