#include "operands.h"

#include <cstring>
#include <iterator>

namespace recorder {
namespace {

enum Sort : uint8_t { kFloating, kInteger };

struct Type {
  uint8_t bitsOfPart, parts;
  Sort sort;
};

// In the order of cudaDataType's values. A complex number has two parts.
constexpr Type kTypes[] = {
    {32, 1, kFloating}, {64, 1, kFloating}, {16, 1, kFloating}, {8, 1, kInteger},   {32, 2, kFloating},  // from 0
    {64, 2, kFloating}, {16, 2, kFloating}, {8, 2, kInteger},   {8, 1, kInteger},   {8, 2, kInteger},    // from 5
    {32, 1, kInteger},  {32, 2, kInteger},  {32, 1, kInteger},  {32, 2, kInteger},  {16, 1, kFloating},  // from 10
    {16, 2, kFloating}, {4, 1, kInteger},   {4, 2, kInteger},   {4, 1, kInteger},   {4, 2, kInteger},    // from 15
    {16, 1, kInteger},  {16, 2, kInteger},  {16, 1, kInteger},  {16, 2, kInteger},  {64, 1, kInteger},   // from 20
    {64, 2, kInteger},  {64, 1, kInteger},  {64, 2, kInteger},  {8, 1, kFloating},  {8, 1, kFloating},   // from 25
    {8, 1, kFloating},  {6, 1, kFloating},  {6, 1, kFloating},  {4, 1, kFloating},                       // from 30
};

Type describe(int32_t type) { return static_cast<size_t>(type) < std::size(kTypes) ? kTypes[type] : Type{}; }

enum class Scalar { kUnknown, kZero, kOther };

Scalar readScalar(preload::Word address, int32_t type) {
  const auto [bits, parts, sort] = describe(type);
  if (!address || bits < 8) return Scalar::kUnknown;
  for (size_t part = 0; part < parts; part++) {
    uint64_t value = 0;
    memcpy(&value, reinterpret_cast<const char*>(address) + part * bits / 8, bits / 8);
    if (sort == kFloating) value &= ~(uint64_t{1} << (bits - 1));
    if (value) return Scalar::kOther;
  }
  return Scalar::kZero;
}

}  // namespace

int64_t bitsOf(int32_t type) { return describe(type).bitsOfPart * describe(type).parts; }

bool isComplex(int32_t type) { return describe(type).parts == 2; }

void Operands::add(AccessKind kind, Matrix matrix) {
  if (!matrix.address || matrix.isEmpty()) return;
  if (!matrix.elementBits) {
    isPartial_ = true;
    return;
  }
  if (matrix.isGuess) kind = kind == kWrite ? kMayWrite : kMayRead;
  const auto bytesOf = [&](uint64_t elements) { return (elements * matrix.elementBits + 7) / 8; };
  // A step of 0 repeats the same bytes. The log has no negative steps, so those start from the other end.
  const auto straighten = [&](int64_t& count, int64_t step) -> uint64_t {
    if (step == 0) count = 1;
    const uint64_t bytes = bytesOf(step < 0 ? -static_cast<uint64_t>(step) : step);
    if (step < 0) matrix.address -= bytes * (count - 1);
    return bytes;
  };
  const uint64_t pitch = straighten(matrix.runs, matrix.pitch);
  const uint64_t batchStride = straighten(matrix.batches, matrix.batchStride);
  const uint64_t runs = matrix.runs, batches = matrix.batches;
  for (const uint64_t number :
       {uint64_t{kind}, matrix.address, bytesOf(matrix.runLength), runs, pitch, batches, batchStride})
    numbers_[size_++] = number;
}

void Operands::addScaled(const Matrix& matrix, preload::Word beta, int32_t betaType) {
  const Scalar scalar = readScalar(beta, betaType);
  if (scalar != Scalar::kZero) add(scalar == Scalar::kOther ? kRead : kMayRead, matrix);
}

void Operands::addFactors(const Matrix& a, const Matrix& b, preload::Word alpha, int32_t alphaType) {
  if (a.isEmpty() || b.isEmpty()) return;
  const AccessKind kind = readScalar(alpha, alphaType) == Scalar::kZero ? kMayRead : kRead;
  add(kind, a);
  add(kind, b);
}

}  // namespace recorder
