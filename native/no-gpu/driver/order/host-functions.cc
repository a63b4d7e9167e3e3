#include "../entry/entry.h"
#include "../graphs/capture.h"

namespace nogpu {
namespace {

void launchHostFunction(Handle handle, void (*function)(void*), void* argument) {
  const auto stream = streamAt(handle);
  require(function);
  if (isCapturing(*stream)) return capture(*stream, abi::HostNode{function, argument});
  enqueue(*stream, {[=] { function(argument); }, stream->context});
}

}  // namespace

DRIVER_CALL_IS(cuLaunchHostFunc, launchHostFunction);

// The last argument says only how the driver's thread waits.
DRIVER_CALL(cuLaunchHostFunc_v2, Handle handle, void (*function)(void*), void* argument, unsigned) {
  launchHostFunction(handle, function, argument);
}

DRIVER_CALL(cuStreamAddCallback, Handle handle, void (*function)(Handle, int, void*), void* argument, unsigned flags) {
  const auto stream = streamAt(handle);
  require(function && flags == 0);
  refuseIfCapturing(*stream);
  enqueue(*stream, {[=] { function(handle, kSuccess, argument); }, stream->context});
}

}  // namespace nogpu
