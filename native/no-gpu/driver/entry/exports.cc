#include "exports.h"

#include "entry.h"
#include "recording.h"

extern "C" {

__attribute__((used)) void* memtwinTargets[2 * nogpu::kSymbolCount];
extern __attribute__((visibility("hidden"))) char memtwinJumps[];

__attribute__((visibility("default"))) void memtwinUnsupported(const char* call, const char* what) {
  nogpu::noteUnsupported(call, what);
}

__attribute__((used)) int memtwinRefuse(size_t number) {
  nogpu::noteUnsupported(nogpu::kSymbols[number / 2].name, nullptr);
  return nogpu::kNotSupported;
}
}

// C++ cannot define a function that passes on arguments which it does not know.
asm(R"(
.pushsection .text
.set number, 0
.macro memtwin_jump name
  .balign 32
  .ifnb \name
    .globl \name
    .type \name, @function
    \name:
  .endif
  mov memtwinTargets + 8 * number(%rip), %rax
  test %rax, %rax
  jz 1f
  jmp *%rax
1:mov $number, %edi
  jmp memtwinRefuse
  .set number, number + 1
.endm
.macro memtwin_export name, ending
  memtwin_jump \name
  .ifb \ending
    memtwin_jump
  .else
    memtwin_jump \name\ending
  .endif
.endm
.balign 32
memtwinJumps:
)"
#define X(name, version, ending) "memtwin_export " #name ", " #ending "\n"
#include "symbols.def"
#undef X
    ".popsection");

namespace nogpu {

void setTargets(Symbol symbol, void* plain, void* perThread) {
  memtwinTargets[numberOf(symbol, false)] = plain;
  memtwinTargets[numberOf(symbol, true)] = perThread;
}

void* exportedFunction(Symbol symbol, bool isPerThread) {
  constexpr size_t kJumpBytes = 32;
  return memtwinJumps + kJumpBytes * numberOf(symbol, isPerThread);
}

}  // namespace nogpu
