#include "faults.h"

#include <cstring>
#include <utility>

#include "../spin-lock.h"
#include "accesses.h"
#include "budget.h"
#include "callbacks.h"
#include "code.h"
#include "driver-scope.h"
#include "instruction.h"
#include "lock.h"
#include "shared-pages.h"

namespace recorder::watch {
namespace {

constexpr greg_t kTrapFlag = 0x100, kPageFault = 14, kWasWrite = 2;
constexpr uint64_t kMostInstructionBytes = 15;

constexpr uint64_t bitOf(int signal) { return uint64_t{1} << (signal - 1); }
constexpr uint64_t kSignalsOfInstructions =
    bitOf(SIGSEGV) | bitOf(SIGTRAP) | bitOf(SIGBUS) | bitOf(SIGFPE) | bitOf(SIGILL);

// Limits single-stepping. A step takes two signals and two changes of protection: some tens of microseconds.
Budget steps(32768, 4096);

struct Step {
  bool isUnderWay;
  uint64_t programsMask;
  pages::HoldList opened;
};
SIGNAL_SAFE_THREAD_LOCAL Step step;
SIGNAL_SAFE_THREAD_LOCAL uint64_t changesAtLastRetry = 0, lastOpenedWithoutLock = 0;

bool isStepping(const ucontext_t& context) { return step.isUnderWay && context.uc_mcontext.gregs[REG_EFL] & kTrapFlag; }

// Other signals wait until the step is over, since their handlers would find the page open.
void beginStep(ucontext_t& context, uint64_t address, bool isWrite) {
  if (!isStepping(context)) {
    step.isUnderWay = true;
    memcpy(&step.programsMask, &context.uc_sigmask, sizeof step.programsMask);
    const uint64_t mask = ~kSignalsOfInstructions;
    memcpy(&context.uc_sigmask, &mask, sizeof mask);
    context.uc_mcontext.gregs[REG_EFL] |= kTrapFlag;
  }
  step.opened.add(Range::pageOf(address), pages::letting(isWrite));
}

bool endStep(ucontext_t& context) {
  if (!isStepping(context)) return false;
  step.isUnderWay = false;
  memcpy(&context.uc_sigmask, &step.programsMask, sizeof step.programsMask);
  context.uc_mcontext.gregs[REG_EFL] &= ~kTrapFlag;
  if (const Locked locked; locked) step.opened.releaseAll();
  return true;
}

// The page may have been opened, or freed, between the fault and now. A fault that comes again with no change is real.
bool isWorthRetrying() { return std::exchange(changesAtLastRetry, pages::changeCount()) != pages::changeCount(); }

bool handleWithoutLock(uint64_t address) {
  // If the page was opened and still faults, the program itself has protected it.
  const uint64_t attempt = address ^ (pages::changeCount() << 48);
  if (std::exchange(lastOpenedWithoutLock, attempt) == attempt) return false;
  if (!pages::openWithoutLock(Range::pageOf(address))) return false;
  report(Trouble::kInterrupted);
  return true;
}

void runRepeated(const Instruction& instruction, ucontext_t& context, bool isProgram) {
  if (isProgram) {
    noteAccess(instruction.source, false, &context);
    noteAccess(instruction.target, true, &context);
  }
  pages::HoldList opened{};
  if (const Locked locked; locked) {
    opened.add(instruction.source, pages::kLetRead);
    opened.add(instruction.target, pages::kLetAll);
  }
  finishRepeated(instruction, context);
  if (const Locked locked; locked) opened.releaseAll();
  endStep(context);
}

void letThrough(ucontext_t& context, uint64_t address, bool isWrite) {
  const Locked locked;
  if (Footprint* const footprint = currentFootprint()) footprint->countFault(address, isWrite);
  if (pages::stateAt(address, isWrite).isAllowedNow) return;
  if (steps.trySpend(1)) return beginStep(context, address, isWrite);
  report(Trouble::kSteps);
  pages::giveUp(address, false);
}

bool handleRefusal(ucontext_t& context, uint64_t address) {
  // Test this before decoding: if the fault is the program's own, its instruction may not be readable.
  if (const Locked locked; locked && !pages::isAnyAdopted(Range::of(address, 1))) return isWorthRetrying();
  Instruction instruction = decode(context, address);
  // A sandbox's kernel may not say what sort of access it was.
  const bool isSortGiven = context.uc_mcontext.gregs[REG_TRAPNO] == kPageFault;
  bool isWrite = isSortGiven ? context.uc_mcontext.gregs[REG_ERR] & kWasWrite : instruction.isKnownStore;
  {
    const Locked locked;
    if (!locked) return handleWithoutLock(address);
    if (!isSortGiven && !isWrite && pages::stateAt(address, false).isAllowedNow) {
      if (isWorthRetrying()) return true;
      isWrite = true;
    }
    const pages::State page = pages::stateAt(address, isWrite);
    if (!page.isAllowedByProgram) return isWorthRetrying();
    if (page.isAllowedNow && !isWorthRetrying()) return false;
    if (isInDriver()) return openForDriver(address), true;
    if (page.isShared && spareNeighbour(address, instruction.isAtomic, isInCLibrary(context))) return true;
  }
  const bool isProgram = !isInToolCode(context);
  if (instruction.elementBytes) return runRepeated(instruction, context, isProgram), true;
  if (!isWrite && mayReadTooFar(context)) instruction.range = Range::of(address, 1);
  if (isProgram) noteAccess(instruction.range, isWrite, &context);
  letThrough(context, address, isWrite);
  return true;
}

}  // namespace

bool handleFault(const siginfo_t& info, ucontext_t& context) {
  const uint64_t address = reinterpret_cast<uint64_t>(info.si_addr);
  const bool isOfPage = info.si_code == SEGV_ACCERR || info.si_code == SEGV_MAPERR;
  const bool isOfCode = Range::of(context.uc_mcontext.gregs[REG_RIP], kMostInstructionBytes).has(address);
  if (isOfPage && !isOfCode && handleRefusal(context, address)) return true;
  endStep(context);
  return false;
}

bool handleTrap(const siginfo_t& info, ucontext_t& context) { return endStep(context) && info.si_code > 0; }

}  // namespace recorder::watch
