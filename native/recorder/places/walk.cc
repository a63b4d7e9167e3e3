#include "walk.h"

#include <unwind.h>

#include <cstring>

#include "frame-rules.h"
#include "loaded.h"
#include "numbering.h"

namespace recorder::stacks {
namespace {

Numbering<1 << 15> rules;

struct SlowWalk {
  Walk& walk;
  // Frames are passed over until this instruction comes, unless it is 0.
  uintptr_t awaited;
};

_Unwind_Reason_Code addFrame(_Unwind_Context* frame, void* argument) {
  auto& [walk, awaited] = *static_cast<SlowWalk*>(argument);
  int isInterrupted = 0;
  const uintptr_t next = _Unwind_GetIPInfo(frame, &isInterrupted);
  if (awaited) {
    if (next == awaited) awaited = 0;
    return _URC_NO_REASON;
  }
  // A return address may belong to the next line, or the next function.
  if (next) walk.addresses[walk.count++] = isInterrupted ? next : next - 1;
  return walk.count < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// Code that was generated at run time may be replaced without notice, so it always gets kUnusual.
__attribute__((noinline, cold)) uint32_t learnRule(Key key, uintptr_t returnAddress) {
  const FrameRule rule = ownerOf(returnAddress - 1).path ? ruleAt(returnAddress) : FrameRule{FrameRule::kUnusual, 0, 0};
  uint32_t number;
  memcpy(&number, &rule, sizeof number);
  rules.remember(key, number);
  return number;
}

FrameRule rememberedRule(uintptr_t returnAddress, uint64_t unloads) {
  // An address has 47 bits. The odd factor makes the keys of neighbours differ in their high bits too.
  const Key key = (returnAddress ^ unloads << 47) * 0x9e3779b97f4a7c15 + (unloads >> 17);
  uint32_t number = rules.find(key);
  if (!number) number = learnRule(key, returnAddress);
  FrameRule rule;
  memcpy(&rule, &number, sizeof rule);
  return rule;
}

}  // namespace

void walkSlowly(Walk& walk, uintptr_t stoppedAt) {
  walk.count = 0;
  if (stoppedAt) walk.addresses[walk.count++] = stoppedAt;
  SlowWalk slow{walk, stoppedAt};
  _Unwind_Backtrace(addFrame, &slow);
}

// Asking for its frame's address gives this function a frame pointer, just below its return address.
__attribute__((noinline)) bool walkQuickly(Walk& walk, uint64_t unloads) {
  using Word = const uintptr_t;
  Word* top = static_cast<Word*>(__builtin_frame_address(0)) + 2;
  Word* framePointer = reinterpret_cast<Word*>(top[-2]);
  size_t count = 0;
  while (const uintptr_t returnAddress = top[-1]) {
    walk.addresses[count++] = returnAddress - 1;
    const FrameRule rule = rememberedRule(returnAddress, unloads);
    if (count == kMostFrames || rule.kind == FrameRule::kOutermost) break;
    if (rule.kind == FrameRule::kUnusual) return false;
    top = (rule.kind == FrameRule::kFromFramePointer ? framePointer : top) + rule.wordsToTop;
    if (rule.wordsToFramePointer) framePointer = reinterpret_cast<Word*>(*(top - rule.wordsToFramePointer));
  }
  walk.count = count;
  return true;
}

}  // namespace recorder::stacks
