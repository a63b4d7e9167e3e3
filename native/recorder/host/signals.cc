#include "signals.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <iterator>

#include "../spin-lock.h"
#include "accesses.h"
#include "faults.h"
#include "hooks.h"
#include "lock.h"
#include "roomy-stack.h"

namespace recorder::watch::signals {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int, siginfo_t*, void*);

// A program that replaces our handler unseen may save it, and pass faults on to it. So each time that the recorder
// takes the signal back, it installs a different handler (a _layer_), which remembers the action that it replaced.
template <int kLayer>
void onSignal(int signal, siginfo_t* info, void* context);
constexpr Handler kHandlers[] = {onSignal<0>, onSignal<1>, onSignal<2>, onSignal<3>,
                                 onSignal<4>, onSignal<5>, onSignal<6>, onSignal<7>};
constexpr int kLayers = std::size(kHandlers);

struct Chain {
  int top = -1;
  Action programs[kLayers] = {};
} faults, traps;

SetAction setRealAction;

// SIGSEGV and SIGTRAP are never blocked, not even in the program's handler for them. This signal, which Linux never
// sends, is blocked there instead, so that a siglongjmp out of the handler unblocks it as it would have those.
constexpr int kStandIn = SIGSTKFLT;
SIGNAL_SAFE_THREAD_LOCAL int deferredSignal = 0;

Chain& chainOf(int signal) { return signal == SIGSEGV ? faults : traps; }

int layerOf(const Action& action) {
  for (int layer = 0; layer < kLayers; layer++)
    if (action.sa_sigaction == kHandlers[layer]) return layer;
  return -1;
}

void install(int signal) {
  const Chain& chain = chainOf(signal);
  Action ours{};
  ours.sa_sigaction = kHandlers[chain.top];
  // Our handler uses the stack that the program's handler asked for, and must be able to fault on a closed page itself.
  ours.sa_flags = SA_SIGINFO | SA_NODEFER | (chain.programs[chain.top].sa_flags & (SA_ONSTACK | SA_RESTART));
  sigfillset(&ours.sa_mask);
  for (const int own : {SIGSEGV, SIGTRAP, SIGBUS}) sigdelset(&ours.sa_mask, own);
  setRealAction(signal, &ours, nullptr);
}

void setMask(int how, const sigset_t& mask) { syscall(SYS_rt_sigprocmask, how, &mask, nullptr, sizeof(uint64_t)); }

struct Delivery {
  int signal;
  const siginfo_t& info;
  ucontext_t& context;
  bool isOwn;
};

void beforeEnd(void* pointer) {
  const auto& [signal, info, context, isOwn] = *static_cast<Delivery*>(pointer);
  if (signal == SIGSEGV && info.si_code > 0) noteCrash(reinterpret_cast<uint64_t>(info.si_addr), context);
  runExitHook();
}

void endByDefault(int signal, const siginfo_t& info, ucontext_t& context) {
  Delivery delivery{signal, info, context, false};
  callWithRoom(context, beforeEnd, &delivery);
  const Action byDefault{};
  setRealAction(signal, &byDefault, nullptr);
  // A real fault needs no raise: its instruction runs again and faults, so the core dump shows the right place.
  if (signal == SIGTRAP || info.si_code <= 0) raise(signal);
}

// Not inlined, so that its large frame takes room on an alternate stack only when it is called.
__attribute__((noinline)) void passOn(int layer, int signal, siginfo_t* info, ucontext_t* context) {
  Action action;
  {
    const Locked locked;
    Action& kept = chainOf(signal).programs[layer];
    action = kept;
    if (action.sa_flags & SA_RESETHAND) kept.sa_handler = SIG_DFL;
  }
  const bool wasSent = info->si_code <= 0;
  const bool isBlocked = deferredSignal == signal && sigismember(&context->uc_sigmask, kStandIn);
  if (action.sa_handler == SIG_IGN && wasSent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || isBlocked)
    return endByDefault(signal, *info, *context);

  const int outer = deferredSignal;
  sigset_t& mask = action.sa_mask;
  for (int other = 1; other < NSIG; other++)
    if (sigismember(&context->uc_sigmask, other) == 1) sigaddset(&mask, other);
  if (!(action.sa_flags & SA_NODEFER)) {
    deferredSignal = signal;
    sigaddset(&mask, kStandIn);
  }
  for (const int own : {SIGSEGV, SIGTRAP}) sigdelset(&mask, own);
  setMask(SIG_SETMASK, mask);
  action.sa_sigaction(signal, info, context);
  deferredSignal = outer;
}

void examine(void* pointer) {
  Delivery& delivery = *static_cast<Delivery*>(pointer);
  delivery.isOwn = (delivery.signal == SIGSEGV ? handleFault : handleTrap)(delivery.info, delivery.context);
}

template <int kLayer>
void onSignal(int signal, siginfo_t* info, void* context) {
  const int programsErrno = errno;
  Delivery delivery{signal, *info, *static_cast<ucontext_t*>(context), false};
  callWithRoom(delivery.context, examine, &delivery);
  errno = programsErrno;
  if (!delivery.isOwn) passOn(kLayer, signal, info, &delivery.context);
}

}  // namespace

void start(SetAction real) { setRealAction = real; }

void stayFirst() {
  for (const int signal : {SIGSEGV, SIGTRAP}) {
    Chain& chain = chainOf(signal);
    Action current{};
    setRealAction(signal, nullptr, &current);
    if (const int layer = layerOf(current); layer >= 0) {
      chain.top = layer;
      continue;
    }
    chain.top = std::min(chain.top + 1, kLayers - 1);
    chain.programs[chain.top] = current;
    install(signal);
    sigset_t just{};
    sigaddset(&just, signal);
    setMask(SIG_UNBLOCK, just);
  }
}

bool setProgramsAction(int signal, const Action* action, Action* old) {
  if (!isRecordedProcess()) return false;
  const Action wanted = action ? *action : Action{};
  Action before{};
  {
    const Locked locked;
    Chain& chain = chainOf(signal);
    if (chain.top < 0) {
      // Under the lock, so that it cannot overwrite the handlers that another thread is installing.
      setRealAction(signal, action ? &wanted : nullptr, &before);
    } else {
      before = chain.programs[chain.top];
      if (action && layerOf(wanted) < 0) chain.programs[chain.top] = wanted;
      if (action) install(signal);
    }
  }
  if (old) *old = before;
  return true;
}

void handBack() {
  for (const int signal : {SIGSEGV, SIGTRAP}) {
    Action current{};
    setRealAction(signal, nullptr, &current);
    if (const int layer = layerOf(current); layer >= 0)
      setRealAction(signal, &chainOf(signal).programs[layer], nullptr);
  }
}

}  // namespace recorder::watch::signals
