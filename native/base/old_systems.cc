// Two symbols that newer headers use and older libraries lack. See old_systems.h.
#include <new>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GLIBCXX__)
// Always false, which is right: Node, and any program that uses CUDA, has several threads.
extern "C" {
char __libc_single_threaded = 0;
}
__asm__(".hidden __libc_single_threaded");

namespace std {
void __throw_bad_array_new_length() { throw bad_array_new_length(); }
}  // namespace std
__asm__(".hidden _ZSt28__throw_bad_array_new_lengthv");
#endif
