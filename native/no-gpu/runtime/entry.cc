// What surrounds every call, and the thread's last error.
#include "entry.h"

namespace cudart {
namespace {

__thread Status lastError;

struct ErrorText {
  const char *name, *words;
};

ErrorText textOf(Status status) {
  switch (status) {
    case kSuccess: return {"cudaSuccess", "no error"};
#define X(code, name, words) \
  case code:                 \
    return {"cudaError" #name, words};
#define NAMED(code, name) X(code, name, "cudaError" #name)
#include "errors.def"
#undef NAMED
#undef X
  }
  return {"unrecognized error code", "unrecognized error code"};
}

}  // namespace

Status remember(Status status) {
  if (status != kSuccess && status != kNotReady) lastError = status;
  return status;
}

Status run(Needs needs, bool isPerThread, Status (*body)(const void*), const void* closure) {
  if (needs != Needs::kNothing) TRY(remember(needs == Needs::kContext ? useContext() : initialize()));
  isPerThreadCall = isPerThread;
  return remember(body(closure));
}

EXPORTED Status cudaPeekAtLastError() { return lastError; }

EXPORTED Status cudaGetLastError() {
  const Status status = lastError;
  lastError = kSuccess;
  return status;
}

EXPORTED const char* cudaGetErrorName(Status status) { return textOf(status).name; }
EXPORTED const char* cudaGetErrorString(Status status) { return textOf(status).words; }

}  // namespace cudart
