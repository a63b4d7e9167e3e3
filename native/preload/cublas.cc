// Interposes cuBLAS's matrix products. Each is defined once for each major version of the library, and never as the
// default version. So only a caller that was linked to cuBLAS gets ours, and a probe with dlsym finds nothing.
#include <atomic>

#include "hidden-function.h"
#include "library-hooks.h"
#include "preload.h"

namespace preload {
namespace {

// A function of one library, which is looked up at its first call. Threads that do so at once find the same.
class Target {
 public:
  // The library's name is also the version of its symbols.
  constexpr Target(const char* library, CublasFunction function) : library_(library), function_(function) {}

  template <class... Words>
  int operator()(Words... words) {
    constexpr int kNotInitialized = 1;
    if (!real_ && !lookUp()) return kNotInitialized;
    const Word arguments[] = {words...};
    const LibraryHooks* const hooks = announce(arguments);
    const int status = reinterpret_cast<int (*)(Words...)>(real_.load())(words...);
    if (hooks) hooks->cublasReturned();
    return status;
  }

 private:
  void* find(const char* name) const { return findHidden(library_, name, library_); }

  __attribute__((noinline)) bool lookUp() {
    if (function_.form == Form::kLt) {
      ofLayout_ = find("cublasLtMatrixLayoutGetAttribute");
      ofProduct_ = find("cublasLtMatmulDescGetAttribute");
    } else {
      pointerMode_ = find("cublasGetPointerMode_v2");
    }
    return real_ = find(function_.name);
  }

  __attribute__((noinline)) const LibraryHooks* announce(const Word* arguments) const {
    const LibraryHooks* const hooks = libraryHooks();
    if (!hooks) return nullptr;
    const CublasQueries queries{reinterpret_cast<decltype(queries.pointerMode)>(pointerMode_.load()),
                                reinterpret_cast<CublasQueries::GetAttribute>(ofLayout_.load()),
                                reinterpret_cast<CublasQueries::GetAttribute>(ofProduct_.load())};
    hooks->cublasCalled(function_, queries, arguments);
    return hooks;
  }

  const char* library_;
  CublasFunction function_;
  std::atomic<void*> real_{nullptr}, pointerMode_{nullptr}, ofLayout_{nullptr}, ofProduct_{nullptr};
};

}  // namespace

// Each form's number of arguments: as parameters if T is a type, and as arguments if it is empty.
#define WORDS_kPlain(T) T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k, T l, T m, T n
#define WORDS_kLt(T) WORDS_kPlain(T), T o, T p
#define WORDS_kTyped(T) WORDS_kLt(T), T q
#define WORDS_kStrided(T) WORDS_kTyped(T), T r
#define WORDS_kEx(T) WORDS_kStrided(T), T s
#define WORDS_kStridedEx(T) WORDS_kEx(T), T t, T u, T v, T w

#define PASS_ON(library, major, name, form, type, hasWideSizes)                                 \
  EXPORTED int passOn_##name##_##major(WORDS_##form(Word)) {                                    \
    static Target target(#library ".so." #major, {#name, Form::form, type, hasWideSizes});      \
    return target(WORDS_##form());                                                              \
  }                                                                                             \
  __asm__(".symver passOn_" #name "_" #major ", " #name "@" #library ".so." #major);

// The functions with 64-bit sizes came in version 12.
#define PRODUCT(name, form, type)                      \
  PASS_ON(libcublas, 11, name, form, type, false)      \
  PASS_ON(libcublas, 12, name, form, type, false)      \
  PASS_ON(libcublas, 13, name, form, type, false)      \
  PASS_ON(libcublas, 12, name##_64, form, type, true)  \
  PASS_ON(libcublas, 13, name##_64, form, type, true)

PRODUCT(cublasHgemm, kPlain, kHalf)
PRODUCT(cublasSgemm_v2, kPlain, kFloat)
PRODUCT(cublasDgemm_v2, kPlain, kDouble)
PRODUCT(cublasCgemm_v2, kPlain, kComplexFloat)
PRODUCT(cublasZgemm_v2, kPlain, kComplexDouble)
PRODUCT(cublasHgemmStridedBatched, kStrided, kHalf)
PRODUCT(cublasSgemmStridedBatched, kStrided, kFloat)
PRODUCT(cublasDgemmStridedBatched, kStrided, kDouble)
PRODUCT(cublasCgemmStridedBatched, kStrided, kComplexFloat)
PRODUCT(cublasZgemmStridedBatched, kStrided, kComplexDouble)
PRODUCT(cublasSgemmEx, kTyped, kFloat)
PRODUCT(cublasCgemmEx, kTyped, kComplexFloat)
PRODUCT(cublasGemmEx, kEx, kNoType)
PRODUCT(cublasGemmStridedBatchedEx, kStridedEx, kNoType)
PASS_ON(libcublasLt, 11, cublasLtMatmul, kLt, kNoType, true)
PASS_ON(libcublasLt, 12, cublasLtMatmul, kLt, kNoType, true)
PASS_ON(libcublasLt, 13, cublasLtMatmul, kLt, kNoType, true)

}  // namespace preload
