// How a function here finds the one that it stands in for.
#pragma once

#include <dlfcn.h>

#include "hooks.h"
#include "preload.h"

EXPORTED preload::HookTable memtwinHooks1;

namespace preload {

struct Next {
  const char* name;
  void* address;

  void* find() {
    void* found = __atomic_load_n(&address, __ATOMIC_RELAXED);
    if (!found) __atomic_store_n(&address, found = dlsym(RTLD_NEXT, name), __ATOMIC_RELAXED);
    return found;
  }
};

}  // namespace preload

// The next definition of a function, after this library's. All are gathered in one section and looked up at load time,
// since dlsym is not safe in a signal handler or after vfork. A function that is called earlier is looked up at that
// call.
#define NEXT(Type, name)                                                                            \
  ({                                                                                                \
    static preload::Next next __attribute__((section("memtwin_next"), used, aligned(16))){name, 0}; \
    reinterpret_cast<Type>(next.find());                                                            \
  })

// Begins the function that stands in for `name`. It has another name in C++, so that it clashes with no declaration,
// macro or inline form in the C library's headers.
#define INTERPOSE(Result, name, ...)                         \
  EXPORTED Result interposed_##name(__VA_ARGS__) asm(#name); \
  Result interposed_##name(__VA_ARGS__)

#define REAL(name) NEXT(decltype(&interposed_##name), #name)
