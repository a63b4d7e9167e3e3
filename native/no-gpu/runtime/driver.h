// Calls to the driver, which is loaded by the first of them.
#pragma once

#include "status.h"

// Nothing declares the driver's functions, so each argument must have the width of its parameter.
#define DRIVER(name, ...)                                \
  ::cudart::callDriver([] {                              \
    static ::cudart::DriverFunction function{#name, {}}; \
    return function.address();                           \
  }() __VA_OPT__(, ) __VA_ARGS__)

namespace cudart {

// Whether stream 0 means the per-thread stream in this call. If so, the driver's per-thread variant is called.
extern __thread bool isPerThreadCall;

struct DriverFunction {
  const char* name;
  // The plain function and its per-thread variant, once they are found.
  void* found[2];
  void* address();
};

// Why a function of the driver was not found.
Status whyMissing();

template <class... Arguments>
Status callDriver(void* function, Arguments... arguments) {
  return function ? reinterpret_cast<Status (*)(Arguments...)>(function)(arguments...) : whyMissing();
}

// Tells the report that `call`, or only the part `what` of it, is not supported. Gives kNotSupported.
Status unsupported(const char* call, const char* what = nullptr);

}  // namespace cudart
