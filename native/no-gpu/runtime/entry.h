// How a function of the runtime is written:
//
//   RUNTIME_CALL(cudaFree, void* address) { … }
//
// Its body runs with a context current, and a failure that it returns becomes the thread's last error.
#pragma once

#include "contexts.h"
#include "driver.h"

#define EXPORTED extern "C" __attribute__((visibility("default")))

#define RUNTIME_CALL(name, ...) DEFINE_CALL(name, kContext, NO_TWIN, __VA_ARGS__)
// These two also define the variant (_ptsz or _ptds) in which stream 0 is the per-thread stream.
#define STREAM_CALL(name, ...) DEFINE_CALL(name, kContext, STREAM_TWIN, __VA_ARGS__)
#define BLOCKING_CALL(name, ...) DEFINE_CALL(name, kContext, BLOCKING_TWIN, __VA_ARGS__)
// For a call that makes no context.
#define DEVICE_CALL(name, ...) DEFINE_CALL(name, kDriver, NO_TWIN, __VA_ARGS__)
// For a call that works even where there is no device.
#define LONE_CALL(name, ...) DEFINE_CALL(name, kNothing, NO_TWIN, __VA_ARGS__)

// Defines a call, by one of the macros above, that passes its arguments unchanged to the driver. Each must fit a
// register.
#define FORWARD(SORT, name, driverName, count) \
  SORT(name, LIST_##count(WORD, )) { return DRIVER(driverName, LIST_##count(ARGUMENT, )); }

#define DEFINE_CALL(name, needs, TWIN, ...)          \
  static Status name##_body(__VA_ARGS__);            \
  WRAP(name, name##_body, needs, false, __VA_ARGS__) \
  TWIN(name, name##_body, needs, true, __VA_ARGS__)  \
  static Status name##_body(__VA_ARGS__)
#define NO_TWIN(...)
#define STREAM_TWIN(name, ...) WRAP(name##_ptsz, __VA_ARGS__)
#define BLOCKING_TWIN(name, ...) WRAP(name##_ptds, __VA_ARGS__)
#define WRAP(name, body, needs, isPerThread, ...)                                                   \
  EXPORTED Status name(LIST_FOR(__VA_ARGS__)(PARAMETER, body)) {                                    \
    return run(Needs::needs, isPerThread, [&] { return body(LIST_FOR(__VA_ARGS__)(ARGUMENT, )); }); \
  }

#define PARAMETER(body, index) typename Nth<index, decltype(body)>::Type argument##index
#define WORD(unused, index) uintptr_t argument##index
#define ARGUMENT(unused, index) argument##index
#define LIST_FOR(...) \
  TENTH(__VA_ARGS__ __VA_OPT__(, ) LIST_9, LIST_8, LIST_7, LIST_6, LIST_5, LIST_4, LIST_3, LIST_2, LIST_1, LIST_0, )
#define TENTH(a, b, c, d, e, f, g, h, i, tenth, ...) tenth
#define LIST_0(ITEM, body)
#define LIST_1(ITEM, body) ITEM(body, 0)
#define LIST_2(ITEM, body) LIST_1(ITEM, body), ITEM(body, 1)
#define LIST_3(ITEM, body) LIST_2(ITEM, body), ITEM(body, 2)
#define LIST_4(ITEM, body) LIST_3(ITEM, body), ITEM(body, 3)
#define LIST_5(ITEM, body) LIST_4(ITEM, body), ITEM(body, 4)
#define LIST_6(ITEM, body) LIST_5(ITEM, body), ITEM(body, 5)
#define LIST_7(ITEM, body) LIST_6(ITEM, body), ITEM(body, 6)
#define LIST_8(ITEM, body) LIST_7(ITEM, body), ITEM(body, 7)
#define LIST_9(ITEM, body) LIST_8(ITEM, body), ITEM(body, 8)

namespace cudart {

// The type of a function's parameter.
template <int index, class Function>
struct Nth;
template <int index, class First, class... Rest>
struct Nth<index, Status(First, Rest...)> : Nth<index - 1, Status(Rest...)> {};
template <class First, class... Rest>
struct Nth<0, Status(First, Rest...)> {
  using Type = First;
};

enum class Needs { kNothing, kDriver, kContext };

Status run(Needs needs, bool isPerThread, Status (*body)(const void* closure), const void* closure);

template <class Body>
Status run(Needs needs, bool isPerThread, const Body& body) {
  return run(
      needs, isPerThread, [](const void* closure) { return (*static_cast<const Body*>(closure))(); }, &body);
}

// Makes a failure the thread's last error, and returns it.
Status remember(Status status);

}  // namespace cudart
