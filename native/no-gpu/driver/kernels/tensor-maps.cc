// cuTensorMap*. As on a GPU, a map begins with its tensor's address, which shows what a kernel that gets the map uses.
#include "../devices/contexts.h"
#include "../entry/entry.h"

namespace nogpu {
namespace {

constexpr size_t kMapBytes = 128;
// By CUtensorMapDataType. Later types are for later GPUs.
constexpr uint64_t kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
constexpr unsigned kFirstFloatType = 6;
constexpr uint64_t kMostBoxBytes = 228 << 10;

enum Interleave : unsigned { kNotInterleaved, kInterleaved16, kInterleaved32 };

// What both kinds of map have. `strides` lacks that of the first dimension.
struct Tensor {
  unsigned type, rank;
  Address address;
  const uint64_t *sizes, *strides;
  const uint32_t* steps;
  unsigned interleave, swizzle, promotion, fill;
};

void check(const Tensor& tensor) {
  require(tensor.type < std::size(kElementBytes) && tensor.interleave <= kInterleaved32);
  require(tensor.swizzle <= 3 && tensor.promotion <= 3 && tensor.fill <= (tensor.type >= kFirstFloatType));
  require(tensor.rank >= (tensor.interleave ? 3 : 1) && tensor.rank <= 5);
  require(tensor.sizes && tensor.steps && (tensor.strides || tensor.rank == 1));
  const uint64_t align = tensor.interleave == kInterleaved32 ? 32 : 16;
  require(tensor.address % align == 0);
  for (unsigned axis = 0; axis < tensor.rank; axis++) {
    require(tensor.sizes[axis] > 0 && tensor.sizes[axis] <= uint64_t{1} << 32);
    require(tensor.steps[axis] > 0 && tensor.steps[axis] <= 8);
    if (axis > 0) require(tensor.strides[axis - 1] % align == 0 && tensor.strides[axis - 1] < uint64_t{1} << 40);
  }
}

// `rowElements` is the length of the innermost dimension of what one copy moves.
void encode(char* map, const Tensor& tensor, uint64_t rowElements) {
  const uint64_t rowBytes = rowElements * kElementBytes[tensor.type];
  if (!tensor.interleave) require(rowBytes % 16 == 0 && (!tensor.swizzle || rowBytes <= 16u << tensor.swizzle));
  memset(&given(map), 0, kMapBytes);
  memcpy(map, &tensor.address, sizeof tensor.address);
}

}  // namespace

DRIVER_CALL(cuTensorMapEncodeTiled, char* map, unsigned type, unsigned rank, Address address, const uint64_t* sizes,
            const uint64_t* strides, const uint32_t* box, const uint32_t* steps, unsigned interleave, unsigned swizzle,
            unsigned promotion, unsigned fill) {
  currentContext();
  const Tensor tensor = {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill};
  check(tensor);
  uint64_t boxBytes = kElementBytes[type];
  for (unsigned axis = 0; axis < rank; axis++) {
    require(box && box[axis] > 0 && box[axis] <= 256);
    boxBytes *= box[axis] / steps[axis];
  }
  require(boxBytes <= kMostBoxBytes);
  encode(map, tensor, box[0]);
}

DRIVER_CALL(cuTensorMapEncodeIm2col, char* map, unsigned type, unsigned rank, Address address, const uint64_t* sizes,
            const uint64_t* strides, const int* lowerCorner, const int* upperCorner, unsigned channels, unsigned pixels,
            const uint32_t* steps, unsigned interleave, unsigned swizzle, unsigned promotion, unsigned fill) {
  currentContext();
  const Tensor tensor = {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill};
  check(tensor);
  require(rank >= 3 && lowerCorner && upperCorner && channels > 0 && channels <= 256 && pixels > 0 && pixels <= 1024);
  encode(map, tensor, channels);
}

DRIVER_CALL(cuTensorMapReplaceAddress, char* map, Address address) {
  require(address != 0 && address % 16 == 0);
  memcpy(&given(map), &address, sizeof address);
}

}  // namespace nogpu
