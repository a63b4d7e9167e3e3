#include "libraries.h"

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>

#include "../host/watch.h"
#include "../log/log.h"
#include "../places/places.h"
#include "operands.h"
#include "pytorch.h"

namespace recorder {
namespace {

// Held during a hook, so that errno is preserved and the hook's accesses do not count as the program's.
class InRecorder {
 public:
  InRecorder() { watch::enterDriver(); }
  ~InRecorder() {
    watch::leaveDriver();
    errno = programsErrno_;
  }

 private:
  const int programsErrno_ = errno;
};

template <bool isTensor>
void logMade(const void* address, size_t bytes) {
  if (!address) return;
  const InRecorder scope;
  static Shape made(calls, "block-made thread place address bytes asked isTensor");
  const uint64_t asked = isTensor ? takeAskedBytes(bytes) : bytes;
  made.write({thisThread(), currentPlace(), reinterpret_cast<uint64_t>(address), bytes, asked, isTensor});
}

template <bool isTensor>
void logFreed(const void* address) {
  if (!address) return;
  const InRecorder scope;
  static Shape freed(calls, "block-freed thread place address isTensor");
  freed.write({thisThread(), currentPlace(), reinterpret_cast<uint64_t>(address), isTensor});
}

// cuBLAS calls cuBLASLt, and the outer call says all that the program asked for.
thread_local int cublasDepth = 0;

void logCublasCall(const preload::CublasFunction& function, const preload::CublasQueries& queries,
                   const preload::Word* arguments) {
  if (cublasDepth++ > 0) return;
  const InRecorder scope;
  static Shape call(calls, "library-call thread");
  const Operands operands =
      function.form == preload::Form::kLt ? ltOperands(queries, arguments) : gemmOperands(function, queries, arguments);
  static std::atomic<bool> hasWarned{false};
  if (operands.isPartial() && !hasWarned.exchange(true))
    logTrouble("A cuBLAS call has a matrix whose type or layout memtwin cannot read, so a race on it may be missed.");
  call.write({thisThread()}, operands, function.name);
}

void logCublasReturn() {
  static Shape returned(calls, "library-return thread");
  if (--cublasDepth == 0) returned.write({thisThread()});
}

constexpr preload::LibraryHooks kHooks{logMade<false>, logFreed<false>, logMade<true>,
                                       logFreed<true>, logCublasCall,   logCublasReturn};

}  // namespace

void listenToLibraries() {
  static const auto setHooks =
      reinterpret_cast<preload::SetLibraryHooks>(dlsym(RTLD_DEFAULT, preload::kSetLibraryHooks));
  if (!setHooks) {
    dlerror();
    return logTrouble(
        "libmemtwin-preload.so is not in this process, so allocators' blocks and cuBLAS's matrices were not seen. "
        "Does the program change LD_PRELOAD?");
  }
  listenForAskedBytes();
  setHooks(&kHooks);
  // A forked child has no log, and another thread may have held one of the recorder's locks.
  pthread_atfork(nullptr, nullptr, [] { setHooks(nullptr); });
}

}  // namespace recorder
