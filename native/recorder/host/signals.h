// The recorder's handlers for SIGSEGV and SIGTRAP, which stand in front of the program's.
#pragma once

#include <signal.h>

namespace recorder::watch::signals {

using SetAction = int (*)(int, const struct sigaction*, struct sigaction*);

// `real` is a sigaction that does not come back to `setProgramsAction`. Call it once, before the others.
void start(SetAction real);

// Installs the handlers, or does so again if the program has replaced them unseen. Call it under the lock.
void stayFirst();

// Stands in for sigaction. False if the call is to go to the system.
bool setProgramsAction(int signal, const struct sigaction* action, struct sigaction* old);

// Restores the program's own handlers, in a forked child.
void handBack();

}  // namespace recorder::watch::signals
