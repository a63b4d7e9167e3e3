// The recorder's side of the preload library. All but system calls and sudden exits works without that library.
#pragma once

namespace recorder::watch {

// Call it once, before the others.
void connectToPreload();
// From now on, system calls may meet closed pages.
void hookSystemCalls();

// Leaves open every page that a known alternate signal stack shares with registered memory. Call it under the lock.
void spareSignalStacks();

// Calls the hook of `beforeSuddenExit`, unless this is a child, or the hook itself is ending the process.
void runExitHook();

}  // namespace recorder::watch
