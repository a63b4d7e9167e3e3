#include "places.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "../log/log.h"
#include "memory.h"
#include "python.h"
#include "stacks.h"

namespace recorder {
namespace {

bool isInterpreter = false;
// The Python program's line at its latest call. Worker threads with no line of the user's are given this one.
std::atomic<python::Line> programsLine{python::Line{}};

bool isMainThread() {
  static SIGNAL_SAFE_THREAD_LOCAL long thread = 0;
  static const pid_t process = getpid();
  return (thread ? thread : thread = syscall(SYS_gettid)) == process;
}

uint32_t placeInInterpreter(python::Line own) {
  // A thread that C++ started, such as autograd's. It may run a hook of the user's, but must not set `programsLine`:
  // its next calls belong to `backward()` again.
  static SIGNAL_SAFE_THREAD_LOCAL bool isNativeWorker = false;
  if (!own.place) {
    isNativeWorker = !isMainThread();
    return programsLine.load().place;
  }
  // If the main thread has no frame of the user's, an installed package is the program.
  if (own.isUsers || isMainThread()) {
    if (!isNativeWorker) programsLine.store(own, std::memory_order_release);
    return own.place;
  }
  const python::Line borrowed = programsLine;
  return borrowed.isUsers ? borrowed.place : own.place;
}

uint32_t findPlace(const ucontext_t* context) {
  // A fault in the recorder's own code is at no place of the program's, and the log's lock may be held.
  if (Log::isWritingOnThisThread()) return 0;
  const int programsErrno = errno;
  Memory memory(context != nullptr);
  const python::Line line = python::currentLine(memory);
  const uint32_t place = isInterpreter  ? placeInInterpreter(line)
                         : line.isUsers ? line.place
                                        : stacks::currentStack(context, memory);
  errno = programsErrno;
  return place;
}

}  // namespace

void startPlaces() {
  // Python's files and the loader's may have relative paths.
  static Shape folder(places, "folder");
  char path[4096];
  if (getcwd(path, sizeof path)) folder.write({}, {}, path);
  isMainThread();
  isInterpreter = python::start();
  if (!isInterpreter) stacks::start();
}

uint32_t currentPlace() { return findPlace(nullptr); }

bool isCalledBy(Caller caller) {
  Memory memory(false);
  return python::callers(memory) & caller;
}

uint32_t interruptedPlace(const ucontext_t* context) { return findPlace(context); }

}  // namespace recorder
