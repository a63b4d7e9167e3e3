// The bytes that a call of cuBLAS reads and writes, from its arguments. Its fastest kernels reach their matrices
// through tensor maps, which patching does not see.
#pragma once

#include <array>

#include "../../preload/library-hooks.h"
#include "../access.h"

namespace recorder {

// A run is a column, or a row if the matrix is stored by rows. The sizes are in elements.
struct Matrix {
  uint64_t address = 0;
  // 0 if the type or the layout is not known.
  int64_t elementBits = 0;
  int64_t runLength = 0, runs = 1, pitch = 0, batches = 1, batchStride = 0;
  bool isGuess = false;

  bool isEmpty() const { return runLength <= 0 || runs <= 0 || batches <= 0; }
};

// Groups of (kind, address, runBytes, runs, pitchBytes, batches, batchStrideBytes), as the log has them.
class Operands {
 public:
  void add(AccessKind kind, Matrix matrix);
  // Adds the matrix that beta scales, which is not read if beta is zero. `beta` is the scalar's address, or 0 if that
  // is not on the host.
  void addScaled(const Matrix& matrix, preload::Word beta, int32_t betaType);
  // With an alpha of 0 the product does not matter, and cuBLAS may leave it out.
  void addFactors(const Matrix& a, const Matrix& b, preload::Word alpha, int32_t alphaType);

  // Whether a matrix was left out because it is not known.
  bool isPartial() const { return isPartial_; }
  const uint64_t* data() const { return numbers_.data(); }
  size_t size() const { return size_; }

 private:
  static constexpr size_t kMostMatrices = 6, kNumbersOfMatrix = 7;
  std::array<uint64_t, kMostMatrices * kNumbersOfMatrix> numbers_;
  size_t size_ = 0;
  bool isPartial_ = false;
};

// `type` is a cudaDataType. Gives 0 for one that is not known.
int64_t bitsOf(int32_t type);
bool isComplex(int32_t type);

Operands gemmOperands(const preload::CublasFunction& function, const preload::CublasQueries& queries,
                      const preload::Word* arguments);
Operands ltOperands(const preload::CublasQueries& queries, const preload::Word* arguments);

}  // namespace recorder
