// Copies and fills.
#include <random>

#include "kinds.h"

namespace {

void* hostOf(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

CUDA_MEMCPY2D rowsOf(CUdeviceptr to, size_t toPitch, CUdeviceptr from, size_t fromPitch, size_t width, size_t rows) {
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_UNIFIED;
  copy.dstDevice = to, copy.dstPitch = toPitch, copy.srcDevice = from, copy.srcPitch = fromPitch;
  copy.WidthInBytes = width, copy.Height = rows;
  return copy;
}

template <class Copy, class Change>
const Copy* changed(Copy copy, Change change) {
  static Copy kept;
  change(kept = copy);
  return &kept;
}
#define WITH(copy, ...) changed(copy, [&]([[maybe_unused]] auto& c) { __VA_ARGS__; })

}  // namespace

SECTION(each_kind) {
  start();
  const CUdeviceptr device = deviceBytes(4096, 3);
  unsigned char* host = pageableBytes(4096, 5);
  for (const auto& [kind, at] : memoryOfEachKind()) {
    puts(kind);
    SAY(cuMemcpy(at, device, kKindBytes));
    SAY(cuMemsetD8(at + 1, 0xab, 2));
    SAY(cuMemcpyHtoD(at + 4, host, 2));
    SAY(cuMemcpyDtoD(at + 6, device + 100, 2));
    SAY(cuMemcpyDtoH(hostOf(at + 8), device + 200, 2));
    sayDeviceBytes("its bytes", at, kKindBytes);
    SAY(cuMemcpyDtoH(host + 2048, at, 2));
    SAY(cuMemcpyDtoD(device + 2048, at, 2));
    SAY(cuMemcpyHtoD(device + 2048, hostOf(at), 2));
    SAY(cuMemcpy(at, device, kKindBytes + 1));
    SAY(cuMemcpy(device + 2048, at + 1, kKindBytes));
    SAY(cuMemcpyAsync(addressOf(host + 2048), at, kKindBytes + 1, nullptr));
    SAY(cuMemsetD32(at, 0, kKindBytes / 4 + 1));
    const auto rows = rowsOf(at, 16, device, 16, 4, 2);
    SAY(cuMemcpy2D(WITH(rows, c.dstMemoryType = CU_MEMORYTYPE_DEVICE)));
    SAY(cuMemcpy2D(WITH(rows, c.dstMemoryType = CU_MEMORYTYPE_HOST, c.dstHost = hostOf(c.dstDevice))));
  }
}

SECTION(edges) {
  const CUcontext context = start();
  const CUdeviceptr a = deviceBytes(1024), b = deviceBytes(1024, 2);
  char few[8] = {};
  SAY(cuMemcpy(0, 0, 0));
  SAY(cuMemsetD8(0, 0, 0));
  SAY(cuMemsetD32(a + 1, 0, 0));
  SAY(cuMemcpy(0, a, 4));
  SAY(cuMemcpy(a, 0, 4));
  SAY(cuMemcpyHtoD(a, nullptr, 4));
  SAY(cuMemcpyDtoH(nullptr, a, 4));
  SAY(cuMemcpyHtoD(0, few, 4));
  SAY(cuMemcpy(a, b, ~size_t{0}));
  SAY(cuMemcpy(a, a, 16));
  SAY(cuMemsetD8(0, 0, 4));
  SAY(cuMemsetD16(a + 1, 0, 1));
  SAY(cuMemsetD32(a + 2, 0, 1));
  SAY(cuMemsetD16(a + 2, 0x1234, 2));
  SAY(cuMemsetD32(a + 8, 0xdeadbeef, 3));
  SAY(cuMemcpyPeer(a + 32, context, b, context, 8));
  SAY(cuMemcpyPeer(a + 48, nullptr, b, nullptr, 8));
  SAY(cuMemcpyPeerAsync(a + 1020, context, b, context, 8, nullptr));
  SAY(cuMemsetD2D8(a + 64, 7, 0x11, 5, 3));
  SAY(cuMemsetD2D8(a + 128, 4, 0x11, 5, 3));
  SAY(cuMemsetD2D8(a + 128, 4, 0x11, 5, 1));
  SAY(cuMemsetD2D16(a + 192, 7, 0x2233, 2, 3));
  SAY(cuMemsetD2D16(a + 192, 7, 0x2233, 2, 1));
  SAY(cuMemsetD2D16(a + 192, 6, 0x2233, 2, 3));
  SAY(cuMemsetD2D32(a + 1000, 16, 0x44556677, 2, 2));
  SAY(cuMemsetD2D32(a + 1000, 16, 0x44556677, 3, 2));
  SAY(cuMemsetD2D32(0, 16, 0, 0, 2)), SAY(cuMemsetD2D32(0, 16, 0, 2, 0));
  sayDeviceBytes("after fills", a, 1024);
}

SECTION(rows_and_layers) {
  start();
  const CUdeviceptr a = deviceBytes(1024), b = deviceBytes(1024, 2);
  const auto rows = rowsOf(a, 10, b, 13, 7, 4);
  SAY(cuMemcpy2D(nullptr));
  SAY(cuMemcpy2D(&rows));
  SAY(cuMemcpy2D(WITH(rows, c.dstXInBytes = 3, c.dstY = 5, c.srcXInBytes = 1, c.srcY = 2)));
  SAY(cuMemcpy2D(WITH(rows, c.dstXInBytes = 4, c.dstY = 10)));
  SAY(cuMemcpy2D(WITH(rows, c.dstPitch = 6)));
  SAY(cuMemcpy2D(WITH(rows, c.dstPitch = 0)));
  SAY(cuMemcpy2D(WITH(rows, c.srcPitch = 6, c.Height = 1)));
  SAY(cuMemcpy2D(WITH(rows, c.srcPitch = 0, c.Height = 1)));
  SAY(cuMemcpy2D(WITH(rows, c.dstPitch = size_t{1} << 32, c.Height = 1)));
  SAY(cuMemcpy2D(WITH(rows, c.dstDevice = a + 1024 - 37)));
  SAY(cuMemcpy2D(WITH(rows, c.dstDevice = a + 1024 - 36)));
  SAY(cuMemcpy2D(WITH(rows, c.dstDevice = 0, c.Height = 0)));
  SAY(cuMemcpy2D(WITH(rows, c.dstMemoryType = static_cast<CUmemorytype>(0))));
  SAY(cuMemcpy2D(WITH(rows, c.dstMemoryType = CU_MEMORYTYPE_ARRAY)));
  SAY(cuMemcpy2DUnaligned(WITH(rows, c.dstY = 20)));
  SAY(cuMemcpy2DAsync(WITH(rows, c.dstY = 30), nullptr));
  sayDeviceBytes("rows", a, 1024);

  CUDA_MEMCPY3D box{};
  box.srcMemoryType = CU_MEMORYTYPE_HOST, box.srcHost = pageableBytes(1024, 9), box.srcPitch = 9, box.srcHeight = 5;
  box.dstMemoryType = CU_MEMORYTYPE_DEVICE, box.dstDevice = b, box.dstPitch = 16, box.dstHeight = 4;
  box.WidthInBytes = 5, box.Height = 3, box.Depth = 2;
  SAY(cuMemcpy3D(&box));
  SAY(cuMemcpy3DAsync(WITH(box, c.dstZ = 3, c.dstY = 1, c.dstXInBytes = 2, c.srcZ = 1), nullptr));
  SAY(cuMemcpy3D(WITH(box, c.dstHeight = 2)));
  SAY(cuMemcpy3D(WITH(box, c.dstHeight = 0)));
  SAY(cuMemcpy3D(WITH(box, c.dstY = 2, c.dstZ = 6)));
  SAY(cuMemcpy3D(WITH(box, c.dstHeight = 2, c.Depth = 1)));
  SAY(cuMemcpy3D(WITH(box, c.dstHeight = 0, c.Depth = 1)));
  SAY(cuMemcpy3D(WITH(box, c.dstZ = 15)));
  SAY(cuMemcpy3D(WITH(box, c.Depth = 0)));
  SAY(cuMemcpy3D(WITH(box, c.dstLOD = 1)));
  sayDeviceBytes("layers", b, 1024);
}

SECTION(batches) {
  start();
  const CUstream stream = newStream();
  const CUdeviceptr a = deviceBytes(256), b = deviceBytes(256, 2);
  CUdeviceptr targets[] = {a, a + 100}, sources[] = {b, addressOf(pinnedBytes(64, 3))};
  size_t sizes[] = {10, 20}, first = 0;
  CUmemcpyAttributes inOrder{}, unsaid{};
  inOrder.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  SAY(cuMemcpyBatchAsync(targets, sources, sizes, 2, &inOrder, &first, 1, nullptr));
  SAY(cuMemcpyBatchAsync(targets, sources, sizes, 2, &unsaid, &first, 1, stream));
  SAY(cuMemcpyBatchAsync(targets, sources, sizes, 2, nullptr, nullptr, 0, stream));
  SAY(cuMemcpyBatchAsync(targets, sources, sizes, 0, &inOrder, &first, 1, stream));
  SAY(cuMemcpyBatchAsync(targets, sources, sizes, 2, &inOrder, &first, 1, stream));
  // The driver may make the copies before a wrong one, so here those change nothing.
  sizes[1] = 200;
  SAY(cuMemcpyBatchAsync(targets, sources, sizes, 2, &inOrder, &first, 1, stream));
  CUDA_MEMCPY3D_BATCH_OP box{};
  box.src.type = box.dst.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
  box.src.op.ptr = {b, 0, 0, {}}, box.dst.op.ptr = {a + 128, 8, 4, {}};
  box.extent = {5, 3, 2}, box.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  SAY(cuMemcpy3DBatchAsync(1, &box, 0, stream));
  sayDeviceBytes("batches", a, 256);
}

// Fills and copies of any size, at any offset, which a store that keeps runs and not bytes must get right.
SECTION(random_transfers) {
  start();
  constexpr size_t kBytes = 3 << 20;
  CUdeviceptr buffers[] = {0, deviceBytes(kBytes), addressOf(pinnedBytes(kBytes, 2))};
  MUST(cuMemAlloc(&buffers[0], kBytes)), MUST(cuMemsetD8(buffers[0], 0, kBytes));
  std::mt19937 random(1);
  for (int step = 1; step <= 2000; step++) {
    const size_t shift = random() % 22, bytes = 4 + random() % (size_t{1} << shift), which = random() % 3;
    const size_t offset = random() % (kBytes - bytes), other = random() % (kBytes - bytes);
    const unsigned value = random() % 4 ? random() : 0, sort = random() % 6;
    const CUdeviceptr to = buffers[which] + offset;
    MUST(sort == 0   ? cuMemsetD8Async(to, value, bytes, nullptr)
         : sort == 1 ? cuMemsetD16Async(to & ~1ull, value, bytes / 2, nullptr)
         : sort == 2 ? cuMemsetD32Async(to & ~3ull, value, bytes / 4, nullptr)
                     : cuMemcpyAsync(to, buffers[(which + 1 + sort % 2) % 3] + other, bytes, nullptr));
    if (step % 200 == 0) sayDeviceBytes("a buffer", buffers[step % 3], kBytes);
  }
}
