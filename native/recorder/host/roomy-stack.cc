#include "roomy-stack.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "own-heap.h"
#include "range.h"

// Calls `function` on another stack. It has unwind information, so that a stack walk can pass through it.
extern "C" void memtwinCallOnStack(void* argument, void (*function)(void*), void* top);
asm(R"(
  .pushsection .text
  .globl memtwinCallOnStack
  .hidden memtwinCallOnStack
  .type memtwinCallOnStack, @function
memtwinCallOnStack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .popsection
)");

namespace recorder::watch {
namespace {

constexpr size_t kStackBytes = 512 << 10;

std::atomic<char*> spareStack{nullptr};

struct Call {
  void (*function)(void*);
  void* argument;
};

// Off the alternate stack, the system thinks that stack is free, and would write a second signal's frame over the
// first. So it is disabled during the call.
void callWithNoAlternateStack(void* pointer) {
  const Call& call = *static_cast<Call*>(pointer);
  stack_t none{nullptr, SS_DISABLE, 0}, programs;
  syscall(SYS_sigaltstack, &none, &programs);
  call.function(call.argument);
  syscall(SYS_sigaltstack, &programs, nullptr);
}

}  // namespace

void callWithRoom(const ucontext_t& context, void (*function)(void*), void* argument) {
  const Range alternate = Range::of(reinterpret_cast<uint64_t>(context.uc_stack.ss_sp), context.uc_stack.ss_size);
  if (!alternate.has(reinterpret_cast<uint64_t>(__builtin_frame_address(0)))) return function(argument);
  char* stack = spareStack.exchange(nullptr);
  if (!stack && !(stack = static_cast<char*>(mapZeros(kStackBytes)))) return function(argument);
  Call call{function, argument};
  memtwinCallOnStack(&call, callWithNoAlternateStack, stack + kStackBytes);
  if (char* const other = spareStack.exchange(stack)) munmap(other, kStackBytes);
}

}  // namespace recorder::watch
