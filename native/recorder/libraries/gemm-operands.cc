// All of cuBLAS's own products list their arguments in one order, and differ in which they have:
//
//   handle opA opB m n k alpha  A [type] ld [stride]  B …  beta  C …  [batches] [computeType algorithm]
#include "operands.h"

namespace recorder {
namespace {

using namespace preload;

constexpr int kHostPointerMode = 0;
constexpr int32_t kNotTransposed = 0, kInt32 = 10;

// The type of alpha and beta follows from a cublasComputeType_t.
int32_t scalarType(int32_t computeType, bool isComplex) {
  switch (computeType) {
    case 64 ... 65:
      return kHalf;
    case 68 ... 69:
    case 74 ... 75:
    case 77 ... 78:
      return isComplex ? kComplexFloat : kFloat;
    case 70 ... 71:
    case 79:
      return isComplex ? kComplexDouble : kDouble;
    case 72 ... 73:
      return kInt32;
    default:
      // Older callers pass a cudaDataType here. An unknown value stays unknown.
      return computeType;
  }
}

}  // namespace

Operands gemmOperands(const CublasFunction& function, const CublasQueries& queries, const Word* next) {
  const bool hasComputeType = function.form == Form::kEx || function.form == Form::kStridedEx;
  const bool hasTypes = hasComputeType || function.form == Form::kTyped;
  const bool hasStrides = function.form == Form::kStrided || function.form == Form::kStridedEx;
  const auto nextCode = [&] { return static_cast<int32_t>(*next++); };
  const auto nextSize = [&] { return function.hasWideSizes ? static_cast<int64_t>(*next++) : nextCode(); };
  int32_t lastType = function.type;
  const auto nextMatrix = [&](int64_t rows, int64_t columns, int32_t operation) {
    Matrix matrix{*next++};
    if (hasTypes) lastType = nextCode();
    matrix.elementBits = bitsOf(lastType);
    matrix.runLength = operation == kNotTransposed ? rows : columns;
    matrix.runs = operation == kNotTransposed ? columns : rows;
    matrix.pitch = nextSize();
    if (hasStrides) matrix.batchStride = static_cast<int64_t>(*next++);
    return matrix;
  };

  const Word handle = *next++;
  const int32_t operationOfA = nextCode(), operationOfB = nextCode();
  const int64_t m = nextSize(), n = nextSize(), k = nextSize();
  const Word alpha = *next++;
  Matrix a = nextMatrix(m, k, operationOfA), b = nextMatrix(k, n, operationOfB);
  const Word beta = *next++;
  Matrix c = nextMatrix(m, n, kNotTransposed);
  if (hasStrides) a.batches = b.batches = c.batches = nextSize();
  const int32_t type = hasComputeType ? scalarType(nextCode(), isComplex(lastType)) : function.type;

  Operands operands;
  if (!handle || c.isEmpty()) return operands;
  int mode;
  const bool isOnHost = queries.pointerMode && queries.pointerMode(handle, &mode) == 0 && mode == kHostPointerMode;
  operands.addFactors(a, b, isOnHost ? alpha : 0, type);
  operands.addScaled(c, isOnHost ? beta : 0, type);
  operands.add(kWrite, c);
  return operands;
}

}  // namespace recorder
