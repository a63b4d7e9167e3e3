#include "interpose.h"

#include <cerrno>

// The linker defines these names for the two ends of a section.
extern "C" __attribute__((visibility("hidden"))) preload::Next __start_memtwin_next[], __stop_memtwin_next[];

namespace {

__attribute__((constructor)) void findAllNext() {
  const int programsErrno = errno;
  for (preload::Next* next = __start_memtwin_next; next != __stop_memtwin_next; next++)
    if (!next->find()) dlerror();
  errno = programsErrno;
}

}  // namespace

// AddressSanitizer refuses to start after a preloaded library, in case that replaces malloc. This library does not.
EXPORTED const char* __asan_default_options() { return "verify_asan_link_order=0"; }
