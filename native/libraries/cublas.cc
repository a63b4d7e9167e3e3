// A cuBLAS handle and its matrix product. Matrices are column-major, as cuBLAS has them.
#include <climits>

#include "libraries/library.h"

namespace memtwin {
namespace {

using CublasHandle = struct CublasHandleObject*;

constexpr StatusName kCublasStatuses[] = {
    {1, "CUBLAS_STATUS_NOT_INITIALIZED"},   {3, "CUBLAS_STATUS_ALLOC_FAILED"},
    {7, "CUBLAS_STATUS_INVALID_VALUE"},     {8, "CUBLAS_STATUS_ARCH_MISMATCH"},
    {11, "CUBLAS_STATUS_MAPPING_ERROR"},    {13, "CUBLAS_STATUS_EXECUTION_FAILED"},
    {14, "CUBLAS_STATUS_INTERNAL_ERROR"},   {15, "CUBLAS_STATUS_NOT_SUPPORTED"}};

// From cublas_api.h.
constexpr int kCompute32F = 68, kDefaultAlgorithm = -1, kDisallowReducedPrecisionReduction = 16;

struct ElementType {
  int code;  // a cudaDataType
  size_t bytes;
};
constexpr ElementType kF32{0, 4}, kF16{2, 2}, kBf16{14, 2};

ElementType elementTypeOf(const Argument& name) {
  constexpr ElementType kTypes[] = {kF32, kF16, kBf16};
  return kTypes[name.choice({"f32", "f16", "bf16"})];
}

struct CublasCalls {
  static constexpr const char* kName = "cuBLAS";

  void bind(Symbols& symbols) {
    symbols.bind(cublasCreate, "cublasCreate_v2");
    symbols.bind(cublasDestroy, "cublasDestroy_v2");
    symbols.bind(cublasSetStream, "cublasSetStream_v2");
    symbols.bind(cublasSgemm, "cublasSgemm_v2");
    symbols.bind(cublasGemmEx, "cublasGemmEx");
    symbols.bind(cublasGetMathMode, "cublasGetMathMode");
    symbols.bind(cublasSetMathMode, "cublasSetMathMode");
  }

  int (*cublasCreate)(CublasHandle*);
  int (*cublasDestroy)(CublasHandle);
  int (*cublasSetStream)(CublasHandle, cu::Stream);
  int (*cublasSgemm)(CublasHandle, int transposeA, int transposeB, int m, int n, int k, const float* alpha,
                     const float* a, int leadingA, const float* b, int leadingB, const float* beta, float* c,
                     int leadingC);
  int (*cublasGemmEx)(CublasHandle, int transposeA, int transposeB, int m, int n, int k, const void* alpha,
                      const void* a, int typeA, int leadingA, const void* b, int typeB, int leadingB, const void* beta,
                      void* c, int typeC, int leadingC, int computeType, int algorithm);
  int (*cublasGetMathMode)(CublasHandle, int*);
  int (*cublasSetMathMode)(CublasHandle, int);
};

#define MEMTWIN_CUBLAS(name, ...) checkStatus(#name, Library<CublasCalls>::calls().name(__VA_ARGS__), kCublasStatuses)

struct Blas final : Resource {
  static constexpr const char* kName = "cuBLAS handle";

  void destroy() override {
    if (raw) MEMTWIN_CUBLAS(cublasDestroy, raw);
  }

  CublasHandle raw = nullptr;
  // The handle's own stream, where other code that was given `raw` expects its work to go.
  std::shared_ptr<Stream> home;
  std::mutex turn;
};

// (stream)
Napi::Value openBlas(const Arguments& arguments) {
  const auto stream = arguments[0].stream();
  const auto blas = makeResource<Blas>(stream->context);
  CublasHandle raw;
  MEMTWIN_CUBLAS(cublasCreate, &raw);
  blas->raw = raw;
  blas->home = stream;
  MEMTWIN_CUBLAS(cublasSetStream, raw, stream->raw);
  return publish(arguments.env, blas);
}

Napi::Value addressOfBlas(const Arguments& arguments) {
  return Napi::BigInt::New(arguments.env, reinterpret_cast<uint64_t>(arguments[0].resource<Blas>()->raw));
}

// Three arguments in a row: memory, offset, and the distance between columns in elements.
struct Matrix {
  Matrix(const Arguments& arguments, size_t index, uint64_t rows, uint64_t columns, ElementType type)
      : leading(arguments[index + 2].integer(INT_MAX)) {
    if (leading < std::max<uint64_t>(rows, 1)) arguments[index + 2].refuseValue("at least the number of rows, and 1");
    range = elementsAt(arguments, index, rows == 0 || columns == 0 ? 0 : (columns - 1) * leading + rows, type.bytes);
  }

  void* start() const { return reinterpret_cast<void*>(range.address()); }
  float* floats() const { return static_cast<float*>(start()); }

  uint64_t leading;
  Range range;
};

// Other code shares the handle, so what is changed for one product is put back, even if that fails.
template <class Work, class Undo>
void thenUndo(Work work, Undo undo) {
  try {
    work();
  } catch (...) {
    undo();
    throw;
  }
  undo();
}

// One handle may serve many streams at once: cuBLAS shares out its pool of workspaces among them, and in a capture it
// allocates inside the graph.
template <class Work>
void onStream(const Blas& blas, const std::shared_ptr<Stream>& stream, Work work) {
  // Setting the stream would drop a workspace that other code has given the handle.
  if (stream == blas.home) return work();
  MEMTWIN_CUBLAS(cublasSetStream, blas.raw, stream->raw);
  thenUndo(work, [&] { MEMTWIN_CUBLAS(cublasSetStream, blas.raw, blas.home->raw); });
}

// By default cuBLAS may split a long sum and add the parts in C's type, where they lose bits or overflow.
template <class Work>
void withSumsInF32(const Blas& blas, Work work) {
  int mode;
  MEMTWIN_CUBLAS(cublasGetMathMode, blas.raw, &mode);
  MEMTWIN_CUBLAS(cublasSetMathMode, blas.raw, mode | kDisallowReducedPrecisionReduction);
  thenUndo(work, [&] { MEMTWIN_CUBLAS(cublasSetMathMode, blas.raw, mode); });
}

// (blas, stream, transposeA, transposeB, m, n, k, alpha, beta, A…, B…, C…, the dtype of A and B, that of C)
void gemm(const Arguments& arguments) {
  const auto blas = arguments[0].resource<Blas>();
  const bool transposeA = arguments[2].flag(), transposeB = arguments[3].flag();
  const int m = arguments[4].integer(INT_MAX), n = arguments[5].integer(INT_MAX), k = arguments[6].integer(INT_MAX);
  const float alpha = arguments[7].number(), beta = arguments[8].number();
  const ElementType input = elementTypeOf(arguments[18]), output = elementTypeOf(arguments[19]);
  if (output.code != input.code && output.code != kF32.code) arguments[19].refuseValue("the inputs' dtype, or f32");
  const Matrix a(arguments, 9, transposeA ? k : m, transposeA ? m : k, input);
  const Matrix b(arguments, 12, transposeB ? n : k, transposeB ? k : n, input);
  const Matrix c(arguments, 15, m, n, output);
  const auto stream = streamFor(*blas, arguments[1]);
  if (m == 0 || n == 0) return;

  const auto multiplyFloats = [&] {
    MEMTWIN_CUBLAS(cublasSgemm, blas->raw, transposeA, transposeB, m, n, k, &alpha, a.floats(), a.leading, b.floats(),
                   b.leading, &beta, c.floats(), c.leading);
  };
  const auto multiplyHalves = [&] {
    MEMTWIN_CUBLAS(cublasGemmEx, blas->raw, transposeA, transposeB, m, n, k, &alpha, a.start(), input.code, a.leading,
                   b.start(), input.code, b.leading, &beta, c.start(), output.code, c.leading, kCompute32F,
                   kDefaultAlgorithm);
  };
  const std::lock_guard lock(blas->turn);
  onStream(*blas, stream, [&] { input.code == kF32.code ? multiplyFloats() : withSumsInF32(*blas, multiplyHalves); });
}

}  // namespace

void defineCublas(Napi::Object exports) {
  define<Library<CublasCalls>::open>(exports, "openCublas");
  define<openBlas>(exports, "openBlas");
  define<addressOfBlas>(exports, "addressOfBlas");
  define<gemm>(exports, "gemm");
}

}  // namespace memtwin
