// Sets each page's protection from its _holds_: counted requests to close it (protect it) or open it. Call these under
// the lock, unless a comment says otherwise.
#pragma once

#include "range.h"

namespace recorder::watch::pages {

// Opening wins over closing. `kShared` marks a page that also holds bytes which CUDA knows nothing about.
enum Hold { kNoAccess, kNoWrites, kLetRead, kLetAll, kShared, kHolds };

inline Hold letting(bool isWrite) { return isWrite ? kLetAll : kLetRead; }

// Only adopted pages are ever protected, and never get more than `protection`. Two owners may adopt one page.
void adopt(Range range, int protection);
void disown(Range range);
// The program has called mprotect.
void setOriginal(Range range, int protection);

void hold(Range range, Hold hold);
void release(Range range, Hold hold);

// Holds that are released together. It needs no constructor, so it can be thread-local.
struct HoldList {
  struct Link* first;
  void add(Range range, Hold hold);
  void releaseAll();
};

// For a system call that may follow pointers into the heap. Calls with true and false come in pairs.
void letSharedPagesBe(bool isOpen);
// It needs no lock.
bool areAnyShared();

// Leaves the page open, either for good or until the next hold that closes it.
void giveUp(uint64_t address, bool isForGood);
void giveUpAll();

struct State {
  bool isAllowedByProgram, isAllowedNow, isShared;
};
State stateAt(uint64_t address, bool isWrite);
bool isAnyAdopted(Range range);
// It rises with each change of protection.
uint64_t changeCount();

// For callers that cannot take the lock. Restores adopted pages' own protection, and says whether there were any.
bool openWithoutLock(Range range);
// Closes again the pages that `openWithoutLock` opened.
void repair();

}  // namespace recorder::watch::pages
