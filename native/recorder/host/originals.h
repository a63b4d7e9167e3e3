// The protection that the program gave its pages. It is a plain table, so that a forked child can read it even if the
// fork caught the other tables in the middle of a change. Changing it needs the lock.
#pragma once

#include "range.h"

namespace recorder::watch::originals {

// False if the table is full.
bool add(Range pages, int protection);
void remove(Range pages);
void change(Range pages, int protection);

// Restores the protection of these pages, or with `isWhole` of every entry that overlaps them. Gives the range covered.
Range restore(Range pages, bool isWhole);

// mprotect as a raw system call, which the preload library does not see.
bool protect(Range pages, int protection);

}  // namespace recorder::watch::originals
