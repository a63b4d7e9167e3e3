// Handles a fault on a closed page: note the access, open the page, single-step the instruction, and close the page
// again at the trap.
#pragma once

#include <signal.h>
#include <ucontext.h>

namespace recorder::watch {

// Each says whether the signal was the recorder's own. If not, the context is as the program would have had it.
bool handleFault(const siginfo_t& info, ucontext_t& context);
bool handleTrap(const siginfo_t& info, ucontext_t& context);

}  // namespace recorder::watch
