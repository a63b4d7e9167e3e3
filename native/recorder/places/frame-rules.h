// How to get from a function's frame to its caller's, on x86-64. Compilers describe that in a module's .eh_frame.
#pragma once

#include <cstdint>

namespace recorder::stacks {

// A frame's _top_ is the address just above its return address. A rule packs into 32 bits, and is never 0.
struct FrameRule {
  enum Kind : uint32_t { kFromStackPointer, kFromFramePointer, kOutermost, kUnusual };
  Kind kind : 2;
  // From the register that `kind` names, up to the top.
  uint32_t wordsToTop : 22;
  // From the top, down to the caller's frame pointer. 0 if the register still holds that.
  uint32_t wordsToFramePointer : 8;
};
static_assert(sizeof(FrameRule) == sizeof(uint32_t));

// For the frame that waits for a call to return to this address. What the fields cannot say exactly is `kUnusual`.
FrameRule ruleAt(uintptr_t returnAddress);

}  // namespace recorder::stacks
