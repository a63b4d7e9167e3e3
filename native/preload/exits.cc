// Interposes the calls that end a program without running its exit handlers, to warn the recorder first.
#include <alloca.h>
#include <unistd.h>

#include <cstdarg>

#include "interpose.h"

namespace {

using Strings = char* const*;

void warnRecorder() {
  if (const preload::ProcessHooks* const hooks = memtwinHooks1.process) hooks->beforeSuddenExit();
}

// Gathers the arguments of execl and its like, and leaves `rest` just past them.
template <class Exec>
int withGathered(const char* first, va_list rest, Exec exec) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* word = first; word; word = va_arg(counted, const char*)) count++;
  va_end(counted);
  char** const words = static_cast<char**>(alloca(count * sizeof *words));
  words[0] = const_cast<char*>(first);
  for (size_t index = 1; index < count; index++) words[index] = va_arg(rest, char*);
  return exec(words);
}

}  // namespace

#define ENDS(Result, name, arguments, ...) \
  INTERPOSE(Result, name, __VA_ARGS__) {   \
    warnRecorder();                        \
    return REAL(name) arguments;           \
  }
ENDS(void, _exit, (status), int status)
ENDS(void, _Exit, (status), int status)
ENDS(void, quick_exit, (status), int status)
ENDS(void, abort, (), void)
// The C library's own call of abort does not come through here.
ENDS(void, __assert_fail, (test, file, line, function), const char* test, const char* file, unsigned line,
     const char* function)
ENDS(int, execv, (path, words), const char* path, Strings words)
ENDS(int, execvp, (path, words), const char* path, Strings words)
ENDS(int, execve, (path, words, variables), const char* path, Strings words, Strings variables)
ENDS(int, execvpe, (path, words, variables), const char* path, Strings words, Strings variables)
ENDS(int, fexecve, (file, words, variables), int file, Strings words, Strings variables)

#define EXECS_LIST(name, call)                                                         \
  INTERPOSE(int, name, const char* path, const char* first, ...) {                     \
    va_list rest;                                                                      \
    va_start(rest, first);                                                             \
    const int result = withGathered(first, rest, [&](Strings words) { return call; }); \
    va_end(rest);                                                                      \
    return result;                                                                     \
  }
EXECS_LIST(execl, interposed_execv(path, words))
EXECS_LIST(execlp, interposed_execvp(path, words))
EXECS_LIST(execle, interposed_execve(path, words, va_arg(rest, Strings)))
