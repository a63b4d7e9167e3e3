// The kernels and variables that nvcc's code registers before `main`. A module is loaded when one of them is first
// used.
#pragma once

#include "status.h"

namespace cudart {

// `given` is the host's stub of a kernel, or else is taken to be a CUkernel already.
Status kernelOf(const void* given, Handle& kernel);
// Its CUfunction in the current context.
Status functionOf(const void* given, Handle& function);
// The host's stub for a CUkernel or a CUfunction. Null for a kernel that was not registered.
const void* stubOf(Handle kernel, Handle function);

struct Variable {
  char* address;
  size_t bytes;
};

// Finds a variable on the current device, from the address of its shadow in the host's code.
Status variableOf(const void* symbol, Variable& variable);
// The same for a part of it, which must lie inside.
Status partOfVariable(const void* symbol, size_t offset, size_t bytes, char*& address);

}  // namespace cudart
