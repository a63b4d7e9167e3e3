/* Tells `memtwin check` about the blocks of your own allocator, so that it checks each block and not only the large
 * allocation that they are cut from. That may be device, managed or pinned memory.
 *
 *   memtwin_block_made(address, bytes);   before the block is handed out
 *   memtwin_block_freed(address);         before the block can be handed out again
 *
 * Any thread may call them. A null address is ignored. Outside `memtwin check` they do nothing, and on systems other
 * than Linux they compile to nothing. There is no library to link, but glibc before 2.34 needs -ldl.
 *
 * Other languages can look the same two names up with dlsym(RTLD_DEFAULT, name). They exist, from the start of the
 * process, only under `memtwin check`.
 */
#ifndef MEMTWIN_H
#define MEMTWIN_H

#include <stddef.h>

#if defined(__linux__) && defined(__GNUC__)
#include <dlfcn.h>

/* Not for users. A weak symbol would be simpler, but a linker fixes it at null in a program that is not PIE. */
struct memtwin_entry_ {
  void *address;
  int is_known;
};

static inline void *memtwin_find_(struct memtwin_entry_ *entry, const char *name) {
  if (!__atomic_load_n(&entry->is_known, __ATOMIC_ACQUIRE)) {
    /* A null handle is RTLD_DEFAULT, a name that <dlfcn.h> does not define in strict C. */
    static void *whole_process;
    void *address = dlsym(whole_process, name);
    /* Clear the error, so that the program's next dlerror() does not report it. */
    if (!address) dlerror();
    __atomic_store_n(&entry->address, address, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->is_known, 1, __ATOMIC_RELEASE);
  }
  return __atomic_load_n(&entry->address, __ATOMIC_RELAXED);
}

/* Without this, GCC warns that a new block's bytes are read before they are set. */
#if __GNUC__ >= 11 && !defined(__clang__) && !defined(__CUDACC__)
#define MEMTWIN_UNREAD_ __attribute__((__access__(__none__, 1)))
#else
#define MEMTWIN_UNREAD_
#endif

MEMTWIN_UNREAD_ static inline void memtwin_block_made(const void *address, size_t bytes) {
  static struct memtwin_entry_ entry;
  void *found = memtwin_find_(&entry, "memtwin_block_made");
  MEMTWIN_UNREAD_ void (*call)(const void *, size_t);
  __builtin_memcpy(&call, &found, sizeof call);
  if (call) call(address, bytes);
}

MEMTWIN_UNREAD_ static inline void memtwin_block_freed(const void *address) {
  static struct memtwin_entry_ entry;
  void *found = memtwin_find_(&entry, "memtwin_block_freed");
  MEMTWIN_UNREAD_ void (*call)(const void *);
  __builtin_memcpy(&call, &found, sizeof call);
  if (call) call(address);
}

#undef MEMTWIN_UNREAD_
#else

static inline void memtwin_block_made(const void *address, size_t bytes) {
  (void)address;
  (void)bytes;
}

static inline void memtwin_block_freed(const void *address) { (void)address; }

#endif
#endif
