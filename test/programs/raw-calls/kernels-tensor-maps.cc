#include <cstring>

#include "harness.h"

namespace {

// A matrix of floats that is valid until a field is changed.
struct Tensor {
  CUtensorMap map = {};
  CUtensorMap* target = &map;
  int type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32, interleave = 0, swizzle = 0, promotion = 0, fill = 0;
  unsigned rank = 2, channels = 16, pixels = 16;
  CUdeviceptr address = deviceBytes(1 << 16);
  cuuint64_t sizes[6] = {64, 64, 1, 1, 1, 1}, strides[5] = {256, 16384, 16384, 16384, 16384};
  cuuint32_t box[6] = {16, 16, 1, 1, 1, 1}, steps[6] = {1, 1, 1, 1, 1, 1};
  int corner[3] = {};

  CUresult tiled() {
    return cuTensorMapEncodeTiled(target, CUtensorMapDataType(type), rank, reinterpret_cast<void*>(address), sizes,
                                  strides, box, steps, CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
                                  CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
  }
  CUresult im2col() {
    return cuTensorMapEncodeIm2col(target, CUtensorMapDataType(type), rank, reinterpret_cast<void*>(address), sizes,
                                   strides, corner, corner, channels, pixels, steps, CUtensorMapInterleave(interleave),
                                   CUtensorMapSwizzle(swizzle), CUtensorMapL2promotion(promotion),
                                   CUtensorMapFloatOOBfill(fill));
  }
};

}  // namespace

#define WITH(call, ...)                                          \
  {                                                              \
    Tensor t;                                                    \
    __VA_ARGS__;                                                 \
    printf("%s with %s -> %d\n", #call, #__VA_ARGS__, t.call()); \
  }

SECTION(encoding) {
  start();
  WITH(tiled, t.rank = 0);
  WITH(tiled, t.rank = 1);
  WITH(tiled, t.rank = 5);
  WITH(tiled, t.rank = 6);
  WITH(tiled, t.target = nullptr);
  WITH(tiled, t.address = 0);
  WITH(tiled, t.address += 8);
  WITH(tiled, t.address += 16);
  WITH(tiled, t.type = 12);
  WITH(tiled, t.type = 13);
  WITH(tiled, t.sizes[1] = 0);
  WITH(tiled, t.sizes[1] = 1ull << 32);
  WITH(tiled, t.sizes[1] = (1ull << 32) + 1);
  WITH(tiled, t.strides[0] = 264);
  WITH(tiled, t.strides[0] = 16);
  WITH(tiled, t.strides[0] = 0);
  WITH(tiled, t.strides[0] = 1ull << 40);
  WITH(tiled, t.box[1] = 0);
  WITH(tiled, t.box[1] = 256);
  WITH(tiled, t.box[1] = 257);
  WITH(tiled, t.box[0] = 3);
  WITH(tiled, t.box[0] = t.box[1] = 256);
  WITH(tiled, t.steps[0] = 0);
  WITH(tiled, t.steps[1] = 8);
  WITH(tiled, t.steps[1] = 9);
  WITH(tiled, t.interleave = 1);
  WITH(tiled, t.interleave = 1, t.rank = 3);
  WITH(tiled, t.interleave = 2, t.rank = 3);
  WITH(tiled, t.interleave = 2, t.rank = 3, t.swizzle = 1);
  WITH(tiled, t.interleave = 2, t.rank = 3, t.swizzle = 1, t.address += 16);
  WITH(tiled, t.interleave = 3, t.rank = 3);
  WITH(tiled, t.swizzle = 1);
  WITH(tiled, t.swizzle = 2);
  WITH(tiled, t.swizzle = 3);
  WITH(tiled, t.swizzle = 4);
  WITH(tiled, t.promotion = 4);
  WITH(tiled, t.fill = 1);
  WITH(tiled, t.fill = 1, t.type = CU_TENSOR_MAP_DATA_TYPE_INT32);
  WITH(im2col, t.rank = 2);
  WITH(im2col, t.rank = 3);
  WITH(im2col, t.rank = 3, t.channels = 257);
  WITH(im2col, t.rank = 3, t.pixels = 1025);
  WITH(im2col, t.rank = 3, t.swizzle = 1);
}

SECTION(address) {
  start();
  Tensor tensor;
  const CUdeviceptr other = deviceBytes(1 << 16);
  MUST(tensor.tiled());
  SAY(memcmp(&tensor.map, &tensor.address, 8));
  SAY(cuTensorMapReplaceAddress(&tensor.map, reinterpret_cast<void*>(other)));
  SAY(memcmp(&tensor.map, &other, 8));
  SAY(cuTensorMapReplaceAddress(&tensor.map, reinterpret_cast<void*>(other + 8)));
  SAY(cuTensorMapReplaceAddress(&tensor.map, nullptr));
}
