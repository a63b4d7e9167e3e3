// Stream-ordered memory.
#include "kinds.h"

namespace {

uint64_t attributeOf(CUmemoryPool pool, CUmemPool_attribute attribute) {
  uint64_t value = 0;
  MUST(cuMemPoolGetAttribute(pool, attribute, &value));
  return value;
}

void sayUse(CUmemoryPool pool) {
  printf("reserved, its peak, used, its peak ->");
  for (int number = 5; number <= 8; number++)
    printf(" %zu", attributeOf(pool, static_cast<CUmemPool_attribute>(number)));
  puts("");
}

}  // namespace

SECTION(default_pool) {
  start();
  const CUstream stream = newStream();
  CUmemoryPool pool, current;
  CUdeviceptr first = 1, second;
  char few[4];
  SAY(cuDeviceGetDefaultMemPool(&pool, 99));
  SAY(cuDeviceGetDefaultMemPool(&pool, 0));
  SAY(cuDeviceGetMemPool(&current, 0)), SAY(current == pool);
  for (int number = 1; number <= 4; number++) SAY(attributeOf(pool, static_cast<CUmemPool_attribute>(number)));
  SAY(cuMemPoolDestroy(pool));
  SAY(cuMemAllocAsync(&first, 0, stream)), SAY(first);
  SAY(cuMemAllocAsync(nullptr, 4, stream));
  SAY(cuMemAllocAsync(&first, size_t{1} << 42, stream));
  SAY(cuMemFreeAsync(0, stream));
  sayUse(pool);
  MUST(cuMemAllocAsync(&first, 100, stream)), MUST(cuMemAllocAsync(&second, 100, stream));
  SAY(second - first), sayUse(pool);
  MUST(cuMemsetD8Async(second, 7, 100, stream)), MUST(cuMemFreeAsync(second, stream));
  SAY(cuMemsetD8Async(second, 7, 100, stream));
  SAY(cuMemcpyDtoHAsync(few, second, 4, stream));
  SAY(cuMemFreeAsync(second, stream));
  MUST(cuStreamSynchronize(stream));
  SAY(cuMemsetD8Async(second, 7, 100, stream));
  MUST(cuMemFreeAsync(first, stream));
  sayUse(pool);
  MUST(cuMemAllocAsync(&second, 100, stream)), SAY(second == first), MUST(cuMemFreeAsync(second, stream));
  MUST(cuStreamSynchronize(stream));
  sayUse(pool);
  SAY(cuMemsetD8Async(first, 7, 100, stream));
  uint64_t value = ~uint64_t{0};
  SAY(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &value));
  SAY(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &value));
  SAY(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &(value = 0)));
  SAY(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &value));
  MUST(cuMemAllocAsync(&first, 70 << 20, stream)), MUST(cuMemFreeAsync(first, stream)), MUST(cuCtxSynchronize());
  sayUse(pool);
  SAY(cuMemPoolTrimTo(pool, 40 << 20)), sayUse(pool);
  SAY(cuMemPoolTrimTo(pool, 0)), sayUse(pool);
}

SECTION(own_pools) {
  start();
  const CUstream stream = newStream();
  CUmemPoolProps properties{};
  CUmemoryPool pool, seen;
  CUdeviceptr address, other;
  CUmemAccess_flags flags;
  CUmemLocation location = kFirstGpu;
  SAY(cuMemPoolCreate(&pool, &properties));
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  SAY(cuMemPoolCreate(&pool, &properties));
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 99};
  SAY(cuMemPoolCreate(&pool, &properties));
  properties.location = kFirstGpu, properties.maxSize = 64 << 20;
  SAY(cuMemPoolCreate(&pool, &properties));
  SAY(cuMemAllocFromPoolAsync(&address, 4, nullptr, stream));
  SAY(cuMemAllocFromPoolAsync(&address, 40 << 20, pool, stream));
  SAY(cuMemAllocFromPoolAsync(&other, 40 << 20, pool, stream));
  sayUse(pool);
  SAY(cuMemPoolGetAccess(&flags, pool, &location)), SAY(flags);
  const CUmemAccessDesc none{kFirstGpu, CU_MEM_ACCESS_FLAGS_PROT_NONE},
      all{kFirstGpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  SAY(cuMemPoolSetAccess(pool, &none, 1));
  SAY(cuMemPoolSetAccess(pool, &all, 1));
  SAY(cuDeviceSetMemPool(0, pool));
  MUST(cuMemAllocAsync(&other, 512, stream));
  sayUse(pool);
  SAY(cuMemPoolDestroy(pool));
  SAY(cuDeviceGetMemPool(&seen, 0)), SAY(seen == pool);
  SAY(cuMemsetD8Async(address, 3, 64, stream));
  sayDeviceBytes("after its pool", address, 64);
  SAY(cuMemFreeAsync(address, stream));
  SAY(cuMemPoolDestroy(nullptr));
  SAY(cuMemPoolTrimTo(nullptr, 0));
}

SECTION(freed_behind_other_work) {
  start();
  const CUstream held = newStream(), other = newStream();
  unsigned char* result = pinnedBytes(64);
  CUdeviceptr first, second;
  MUST(cuMemAllocAsync(&first, 4 << 20, held)), MUST(cuMemsetD8Async(first, 1, 64, held));
  Gate gate(held);
  MUST(cuMemcpyDtoHAsync(result, first, 64, held)), MUST(cuMemFreeAsync(first, held));
  MUST(cuMemAllocAsync(&second, 4 << 20, other)), MUST(cuMemsetD8Async(second, 2, 64, other));
  gate.open();
  MUST(cuCtxSynchronize());
  sayBytes("read before its free", result, 64);
}
