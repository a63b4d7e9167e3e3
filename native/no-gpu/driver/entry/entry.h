// How a function of the driver is written:
//
//   DRIVER_CALL(cuMemFree_v2, Address address) { … }
//
// The body runs under the global lock, after cuInit, and fails by throwing a Status. The recorder is told before and
// after. The function's per-thread variant (_ptsz or _ptds), if any, is defined too. A symbol with no body fails as not
// supported.
#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "../handles.h"
#include "lock.h"
#include "symbols.h"

#define DRIVER_CALL(name, ...)          \
  static void name##_body(__VA_ARGS__); \
  DRIVER_CALL_IS(name, name##_body);    \
  static void name##_body(__VA_ARGS__)

// For a body that is written elsewhere, or serves several symbols.
#define DRIVER_CALL_IS(name, ...) \
  [[maybe_unused]] static const bool name##_isOffered = ::nogpu::offer<::nogpu::Symbol::name, __VA_ARGS__>(__VA_ARGS__)

namespace nogpu {

// Sets the call's result without the cost of an exception, as for kNotReady. The body goes on running.
void answer(Status status);
// Whether stream 0 means the thread's own in this call.
bool isPerThreadCall();
// Refuses a call that the real driver would accept. The report names the call, and `what`.
[[noreturn]] void refuseAsUnsupported(const char* what);

int dispatch(Symbol symbol, bool isPerThread, char* arguments, void (*body)(const char* arguments));
void setTargets(Symbol symbol, void* plain, void* perThread);

// The recorder reads the arguments as a struct, and may change them before the body gets them.
template <class... Parameters>
struct Packed {
  static constexpr auto kOffsets = [] {
    std::array<size_t, sizeof...(Parameters) + 1> offsets{};
    size_t end = 0, index = 0;
    [[maybe_unused]] const auto add = [&](size_t bytes, size_t align) {
      end = (offsets[index++] = (end + align - 1) / align * align) + bytes;
    };
    (add(sizeof(Parameters), alignof(Parameters)), ...);
    offsets[index] = end;
    return offsets;
  }();

  template <auto body, size_t... indices>
  static void unpack([[maybe_unused]] const char* packed, std::index_sequence<indices...>) {
    body(*reinterpret_cast<const Parameters*>(packed + kOffsets[indices])...);
  }

  template <auto body>
  static void run(const char* packed) {
    unpack<body>(packed, std::index_sequence_for<Parameters...>());
  }

  template <Symbol symbol, auto body, bool isPerThread>
  static int enter(Parameters... arguments) {
    alignas(8) char packed[kOffsets.back() + 8] = {};
    [[maybe_unused]] size_t index = 0;
    (memcpy(packed + kOffsets[index++], &arguments, sizeof arguments), ...);
    return dispatch(symbol, isPerThread, packed, run<body>);
  }
};

template <Symbol symbol, auto body, class... Parameters>
bool offer(void (*)(Parameters...)) {
  using Call = Packed<Parameters...>;
  void* perThread = nullptr;
  if constexpr (*kSymbols[static_cast<size_t>(symbol)].perThreadEnding)
    perThread = reinterpret_cast<void*>(&Call::template enter<symbol, body, true>);
  setTargets(symbol, reinterpret_cast<void*>(&Call::template enter<symbol, body, false>), perThread);
  return true;
}

}  // namespace nogpu
