#include "entry.h"

#include <pthread.h>

#include <atomic>
#include <new>
#include <stdexcept>
#include <system_error>

#include "../devices/contexts.h"
#include "exports.h"
#include "recording.h"

namespace nogpu {
namespace {

struct CallInHand {
  Symbol symbol;
  bool isPerThread;
  Status status;
};
thread_local CallInHand inHand;

std::atomic<bool> isInitialized{false};
// As with the real driver, a child that was forked after cuInit has no GPU. Nor may it take the lock.
bool isForked = false;
// The functions that the recorder has asked not to be told of again.
std::atomic<bool> isQuiet[2 * kSymbolCount];

constexpr const char* kFullNames[] = {
#define X(name, version, ending) #name, #name #ending,
#include "symbols.def"
#undef X
};

// These need neither cuInit nor the lock.
bool standsAlone(Symbol symbol) {
  switch (symbol) {
    case Symbol::cuInit:
    case Symbol::cuDriverGetVersion:
    case Symbol::cuGetErrorName:
    case Symbol::cuGetErrorString:
    case Symbol::cuGetProcAddress:
    case Symbol::cuGetProcAddress_v2: return true;
    default: return false;
  }
}

Status run(CallInHand call, const char* arguments, void (*body)(const char*)) {
  // The program's own code may run inside a call, and make another.
  const CallInHand outer = std::exchange(inHand, call);
  try {
    body(arguments);
  } catch (const Status refusal) {
    inHand.status = refusal;
  } catch (const std::bad_alloc&) {
    inHand.status = kOutOfMemory;
  } catch (const std::length_error&) {
    inHand.status = kOutOfMemory;
  } catch (const std::system_error&) {
    inHand.status = kOperatingSystem;
  }
  return std::exchange(inHand, outer).status;
}

}  // namespace

void answer(Status status) { inHand.status = status; }

bool isPerThreadCall() { return inHand.isPerThread; }

void refuseAsUnsupported(const char* what) {
  noteUnsupported(kSymbols[static_cast<size_t>(inHand.symbol)].name, what);
  throw kNotSupported;
}

int dispatch(Symbol symbol, bool isPerThread, char* arguments, void (*body)(const char*)) {
  const CallInHand call{symbol, isPerThread, kSuccess};
  if (standsAlone(symbol)) return run(call, arguments, body);
  if (!isInitialized.load(std::memory_order_acquire) || isForked) return kNotInitialized;

  const size_t number = numberOf(symbol, isPerThread);
  int status = kSuccess;
  recorder::sanitizer::CallData data{0, kFullNames[number], arguments, &status, nullptr, currentContextHandle()};
  const bool wasQuiet = isQuiet[number].load(std::memory_order_relaxed);
  const bool isHeard = !wasQuiet && listener->onCall(number, data);
  if (!isHeard && !wasQuiet) isQuiet[number].store(true, std::memory_order_relaxed);
  {
    const std::lock_guard held(theLock());
    status = run(call, arguments, body);
  }
  if (!isHeard) return status;
  data.isExit = 1;
  listener->onCall(number, data);
  return status;
}

DRIVER_CALL(cuInit, unsigned flags) {
  require(flags == 0);
  require(!isForked, kNotInitialized);
  static std::once_flag once;
  std::call_once(once, [] {
    startRecording();
    pthread_atfork(nullptr, nullptr, [] { isForked = true; });
  });
  require(deviceCount() > 0, kNoDevice);
  isInitialized = true;
}

DRIVER_CALL(cuDriverGetVersion, int* version) { given(version) = kDriverVersion; }

}  // namespace nogpu
