// The recorder needs SIGSEGV and SIGTRAP, so its handlers stay in front of the program's, and neither signal is ever
// blocked. That holds even before the recorder loads, since a thread keeps the mask that it started with.
#include <cerrno>
#include <cstdint>

#include "interpose.h"

namespace {

using Action = struct sigaction;
using Handler = void (*)(int);

bool isNeeded(int signal) { return signal == SIGSEGV || signal == SIGTRAP; }

const sigset_t* withoutNeeded(const sigset_t* mask, sigset_t& copy) {
  if (!mask) return nullptr;
  copy = *mask;
  sigdelset(&copy, SIGSEGV);
  sigdelset(&copy, SIGTRAP);
  return &copy;
}

int realSigaction(int signal, const Action* action, Action* old) {
  return NEXT(decltype(&realSigaction), "sigaction")(signal, action, old);
}

int setAction(int signal, const Action* action, Action* old) {
  if (isNeeded(signal)) {
    const preload::ProcessHooks* const hooks = memtwinHooks1.process;
    return hooks && hooks->setAction(signal, action, old) ? 0 : realSigaction(signal, action, old);
  }
  if (!action) return realSigaction(signal, nullptr, old);
  Action copy = *action;
  withoutNeeded(&action->sa_mask, copy.sa_mask);
  return realSigaction(signal, &copy, old);
}

Handler setHandler(int signal, Handler handler, int flags) {
  if (handler == SIG_ERR) return errno = EINVAL, SIG_ERR;
  Action action{}, old{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  if (handler == SIG_HOLD) return setAction(signal, nullptr, &old) ? SIG_ERR : old.sa_handler;
  return setAction(signal, &action, &old) ? SIG_ERR : old.sa_handler;
}

}  // namespace

preload::HookTable memtwinHooks1{realSigaction, {nullptr}, {nullptr}, {}};

INTERPOSE(int, sigaction, int signal, const Action* action, Action* old) { return setAction(signal, action, old); }
INTERPOSE(int, __sigaction, int signal, const Action* action, Action* old) { return setAction(signal, action, old); }

#define SETS_HANDLER(name, flags)                                                               \
  INTERPOSE(Handler, name, int signal, Handler handler) {                                       \
    return isNeeded(signal) ? setHandler(signal, handler, flags) : REAL(name)(signal, handler); \
  }
SETS_HANDLER(signal, SA_RESTART)
SETS_HANDLER(bsd_signal, SA_RESTART)
SETS_HANDLER(ssignal, SA_RESTART)
SETS_HANDLER(sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(sigset, 0)

INTERPOSE(int, sigignore, int signal) {
  return isNeeded(signal) ? -(setHandler(signal, SIG_IGN, 0) == SIG_ERR) : REAL(sigignore)(signal);
}

INTERPOSE(int, sighold, int signal) { return isNeeded(signal) ? 0 : REAL(sighold)(signal); }

#define SETS_MASK(name)                                                                 \
  INTERPOSE(int, name, int how, const sigset_t* mask, sigset_t* old) {                  \
    sigset_t copy;                                                                      \
    return REAL(name)(how, how == SIG_UNBLOCK ? mask : withoutNeeded(mask, copy), old); \
  }
SETS_MASK(sigprocmask)
SETS_MASK(pthread_sigmask)

INTERPOSE(int, sigsuspend, const sigset_t* mask) {
  sigset_t copy;
  return REAL(sigsuspend)(withoutNeeded(mask, copy));
}

INTERPOSE(int, sigaltstack, const stack_t* stack, stack_t* old) {
  constexpr size_t kPageBytes = 4096, kMostKept = sizeof memtwinHooks1.signalStacks / sizeof(preload::SignalStack);
  static std::atomic<size_t> count{0};
  const int result = REAL(sigaltstack)(stack, old);
  // A stack that starts on a page boundary is assumed to have a mapping of its own, and so to share no page.
  if (result || !stack || stack->ss_flags & SS_DISABLE || reinterpret_cast<uintptr_t>(stack->ss_sp) % kPageBytes == 0)
    return result;
  preload::SignalStack& kept = memtwinHooks1.signalStacks[count++ % kMostKept];
  kept.start = stack->ss_sp;
  kept.bytes = stack->ss_size;
  if (const preload::MemoryHooks* const hooks = memtwinHooks1.memory)
    hooks->noteSignalStack(stack->ss_sp, stack->ss_size);
  return result;
}
