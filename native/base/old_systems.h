// The libraries that ship must load wherever Node 20 does: on glibc 2.28 with the C++ library of GCC 8. A newer system
// would tie them to newer versions of a few symbols, so every source file starts with this. A test checks the result.
#pragma once

#include <features.h>

#if defined(__x86_64__) && defined(__GLIBC__)
#include <new>

#define MEMTWIN_OLD_VERSION(name) __asm__(".symver " #name ", " #name "@GLIBC_2.2.5")

// Before glibc 2.34 these are in libdl and libpthread. Node has loaded both, and the recorder's libraries name them.
MEMTWIN_OLD_VERSION(dlopen);
MEMTWIN_OLD_VERSION(dlclose);
MEMTWIN_OLD_VERSION(dlsym);
MEMTWIN_OLD_VERSION(dlvsym);
MEMTWIN_OLD_VERSION(dlerror);
MEMTWIN_OLD_VERSION(dladdr);
MEMTWIN_OLD_VERSION(pthread_once);
MEMTWIN_OLD_VERSION(pthread_join);
MEMTWIN_OLD_VERSION(pthread_detach);
MEMTWIN_OLD_VERSION(pthread_key_create);
MEMTWIN_OLD_VERSION(pthread_key_delete);
MEMTWIN_OLD_VERSION(pthread_getspecific);
MEMTWIN_OLD_VERSION(pthread_setspecific);
MEMTWIN_OLD_VERSION(pthread_getattr_np);
MEMTWIN_OLD_VERSION(pthread_attr_getstack);
MEMTWIN_OLD_VERSION(pthread_mutex_trylock);
MEMTWIN_OLD_VERSION(pthread_rwlock_rdlock);
MEMTWIN_OLD_VERSION(pthread_rwlock_wrlock);
MEMTWIN_OLD_VERSION(pthread_rwlock_unlock);

// A library that replaces these functions cannot also ask for libc's version of their names.
#ifndef MEMTWIN_STANDS_IN_FOR_LIBC
MEMTWIN_OLD_VERSION(pthread_create);
MEMTWIN_OLD_VERSION(pthread_sigmask);
#endif

#ifdef __GLIBCXX__
// std::condition_variable::wait
__asm__(
    ".symver _ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE,"
    "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE@GLIBCXX_3.4.11");
#endif
#endif
