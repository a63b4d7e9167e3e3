// The names of Python's source files. Each is logged as `file id`, with its path as the text.
#pragma once

#include <cstdint>

#include "memory.h"
#include "python-layout.h"

namespace recorder::python {

struct File {
  // 0 if the name cannot be read.
  uint32_t id = 0;
  // False for a file of a package, the standard library or a compiler. The recorder must decide this itself, since it
  // determines which thread's place a call gets, and where the walk over the frames can stop.
  bool isUsers = false;
  // A `Caller`, or 0.
  uint32_t caller = 0;
};

// `name` is the address of a str. Files are cached by its contents, since Python reuses addresses.
File fileNamed(uintptr_t name, const Layout& layout, Memory& memory);

}  // namespace recorder::python
