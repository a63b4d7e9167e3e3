// Allocating and freeing, and what the driver says of a pointer.
#include <cstring>

#include "kinds.h"

SECTION(allocating) {
  start();
  CUdeviceptr address = 1, next;
  void* host = &host;
  size_t pitch, before, after, total;
  unsigned flags;
  SAY(cuMemAlloc(&address, 0));
  SAY(cuMemAlloc(nullptr, 4));
  SAY(cuMemAlloc(&address, size_t{1} << 42));
  SAY(cuMemAlloc(&address, ~size_t{0}));
  SAY(cuMemAllocHost(&host, 0)), SAY(host == nullptr);
  SAY(cuMemHostAlloc(&(host = &host), 0, 0)), SAY(host == nullptr);
  SAY(cuMemHostAlloc(nullptr, 4, 0));
  SAY(cuMemHostAlloc(&host, 4, 8));
  SAY(cuMemHostAlloc(&host, size_t{1} << 50, 0));
  SAY(cuMemHostAlloc(&host, 4, CU_MEMHOSTALLOC_WRITECOMBINED));
  SAY(cuMemHostGetFlags(&flags, host)), SAY(flags);
  SAY(cuMemHostGetDevicePointer(&address, host, 1));
  SAY(cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL));
  SAY(cuMemAllocManaged(&address, 4, 0));
  SAY(cuMemAllocManaged(&address, 4, CU_MEM_ATTACH_SINGLE));
  SAY(cuMemAllocManaged(&address, 4, CU_MEM_ATTACH_HOST));
  SAY(cuMemAllocPitch(&address, &pitch, 100, 3, 4)), SAY(pitch);
  SAY(cuMemGetAddressRange(&next, &total, address + 600)), SAY(next == address), SAY(total);
  SAY(cuMemAllocPitch(&address, &pitch, 513, 1, 16)), SAY(pitch);
  SAY(cuMemAllocPitch(&address, &pitch, 100, 3, 3));
  SAY(cuMemAllocPitch(&address, &pitch, 0, 3, 4));
  SAY(cuMemAllocPitch(&address, &pitch, 100, 0, 4));
  SAY(cuMemAllocPitch(&address, nullptr, 100, 3, 4));
  MUST(cuMemAlloc(&address, 1)), MUST(cuMemAlloc(&next, 1)), SAY(next - address);
  for (const size_t bytes : {256, 1 << 20, 64 << 20}) {
    MUST(cuMemAlloc(&address, bytes)), MUST(cuMemFree(address)), MUST(cuMemAlloc(&next, bytes)), SAY(next == address);
  }
  MUST(cuMemFree(deviceBytes(256, 9))), MUST(cuMemAlloc(&address, 256));
  sayDeviceBytes("its last owner's bytes", address, 256);
  MUST(cuMemGetInfo(&before, &total)), MUST(cuMemAlloc(&address, (8 << 20) + 1)), MUST(cuMemGetInfo(&after, &total));
  SAY(before - after), SAY(address % kPage);
  SAY(cuMemGetInfo(nullptr, nullptr));
  SAY(cuMemFree(0));
  SAY(cuMemFreeHost(nullptr));
  SAY(cuMemFree(address + 512));
  SAY(cuMemFree(address));
  SAY(cuMemFree(address));
  SAY(cuMemsetD8(address, 0, 4));
  SAY(cuMemcpyHtoD(address, &pitch, 4));
  SAY(cuMemcpyDtoH(&pitch, address, 4));
}

SECTION(registering) {
  start();
  unsigned char* bytes = pageableBytes(8192);
  SAY(cuMemHostRegister(bytes, 0, 0));
  SAY(cuMemHostRegister(nullptr, 4, 0));
  SAY(cuMemHostRegister(bytes, 4, 0x100));
  SAY(cuMemHostRegister(reinterpret_cast<void*>(0x10000), 4096, 0));
  SAY(cuMemHostRegister(bytes + 3, 100, 0));
  SAY(cuMemHostRegister(bytes + 103, 100, CU_MEMHOSTREGISTER_PORTABLE));
  SAY(cuMemHostRegister(bytes, 10, 0));
  SAY(cuMemHostUnregister(bytes + 4));
  SAY(cuMemHostUnregister(bytes + 3));
  SAY(cuMemHostUnregister(bytes + 3));
  SAY(cuMemHostUnregister(nullptr));
}

SECTION(freeing_each_kind) {
  start();
  using Free = CUresult (*)(CUdeviceptr);
  const std::pair<const char*, Free> calls[] = {
      {"cuMemFree", [](CUdeviceptr at) { return cuMemFree(at); }},
      {"cuMemFreeAsync", [](CUdeviceptr at) { return cuMemFreeAsync(at, nullptr); }},
      {"cuMemFreeHost", [](CUdeviceptr at) { return cuMemFreeHost(reinterpret_cast<void*>(at)); }},
      {"cuMemHostUnregister", [](CUdeviceptr at) { return cuMemHostUnregister(reinterpret_cast<void*>(at)); }},
      {"cuMemHostRegister", [](CUdeviceptr at) { return cuMemHostRegister(reinterpret_cast<void*>(at), 8, 0); }},
  };
  for (const auto& [name, call] : calls) {
    for (const auto& [kind, address] : memoryOfEachKind()) {
      const int inside = call(address + 16), first = call(address);
      // The driver takes a second such free of a plain allocation, and later hangs.
      const bool isRisky = strcmp(name, "cuMemFreeAsync") == 0 && strcmp(kind, "device") == 0;
      const int second = isRisky ? -1 : call(address);
      printf("%s of %s -> inside %d, first %d, again %d\n", name, kind, inside, first, second);
    }
  }
}

SECTION(pointers) {
  const CUcontext context = start();
  CUmemoryPool pool;
  MUST(cuDeviceGetDefaultMemPool(&pool, 0));
  for (const auto& [kind, start] : memoryOfEachKind()) {
    const auto show = [&, start = start](uint64_t value) {
      if (value == addressOf(context) || value == addressOf(pool))
        printf(value == addressOf(pool) ? " pool" : " context");
      else if (value - start < kKindBytes)
        printf(" start+%d", static_cast<int>(value - start));
      else
        printf(" %llx", static_cast<unsigned long long>(value));
    };
    puts(kind);
    for (const int number : {1, 2, 3, 4, 6, 8, 9, 11, 12, 13, 16, 17, 31}) {
      // The filling shows how many bytes the answer has.
      uint64_t one = 0xaaaaaaaaaaaaaaaa, several = one;
      void* target = &several;
      auto attribute = static_cast<CUpointer_attribute>(number);
      printf("  %d -> %d", number, cuPointerGetAttribute(&one, attribute, start + 8)), show(one);
      printf(", among several %d", cuPointerGetAttributes(1, &attribute, &target, start + 8)), show(several), puts("");
    }
    CUdeviceptr address = 0;
    size_t bytes = 0;
    unsigned flags = 0;
    SAY(cuMemGetAddressRange(&address, &bytes, start + 8)), SAY(address == start), SAY(bytes);
    SAY(cuMemGetAddressRange(&address, &bytes, start + kKindBytes));
    SAY(cuPointerSetAttribute(&(flags = 1), CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, start));
    // For mapped pages, the driver takes the next two calls, and gives nonsense.
    if (strcmp(kind, "mapped") == 0) continue;
    SAY(cuMemHostGetDevicePointer(&(address = 0), reinterpret_cast<void*>(start + 8), 0)), SAY(address == start + 8);
    SAY(cuMemHostGetFlags(&flags, reinterpret_cast<void*>(start))), SAY(flags);
  }
}

SECTION(hints) {
  start();
  const CUstream stream = newStream();
  const CUmemLocation host{CU_MEM_LOCATION_TYPE_HOST, 0}, absent{CU_MEM_LOCATION_TYPE_DEVICE, 99}, none{};
  int seen[2];
  for (const auto& [kind, start] : memoryOfEachKind()) {
    puts(kind);
    SAY(cuMemAdvise(start, 8, CU_MEM_ADVISE_SET_READ_MOSTLY, kFirstGpu));
    SAY(cuMemPrefetchAsync(start, 8, kFirstGpu, 0, stream));
    SAY(cuStreamAttachMemAsync(stream, start, 0, CU_MEM_ATTACH_SINGLE));
    SAY(cuMemRangeGetAttribute(seen, 4, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, start, 8));
  }
  CUdeviceptr managed;
  constexpr size_t kBytes = 4 << 20;
  MUST(cuMemAllocManaged(&managed, kBytes, CU_MEM_ATTACH_GLOBAL));
  const auto sayRange = [&](size_t bytes) {
    for (int number = 1; number <= 4; number++) {
      MUST(cuMemRangeGetAttribute(seen, 4, static_cast<CUmem_range_attribute>(number), managed, bytes));
      printf("attribute %d of %zu bytes -> %d\n", number, bytes, seen[0]);
    }
  };
  sayRange(kBytes);
  SAY(cuMemAdvise(managed, 0, CU_MEM_ADVISE_SET_READ_MOSTLY, kFirstGpu));
  SAY(cuMemAdvise(managed, kBytes + 1, CU_MEM_ADVISE_SET_READ_MOSTLY, kFirstGpu));
  SAY(cuMemAdvise(managed, 8, static_cast<CUmem_advise>(7), kFirstGpu));
  SAY(cuMemAdvise(managed, 8, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, absent));
  SAY(cuMemAdvise(managed, 8, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, none));
  SAY(cuMemAdvise(managed, kPage, CU_MEM_ADVISE_SET_READ_MOSTLY, absent));
  SAY(cuMemAdvise(managed, kPage, CU_MEM_ADVISE_SET_READ_MOSTLY, kFirstGpu));
  SAY(cuMemAdvise(managed, kBytes, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, host));
  SAY(cuMemAdvise(managed, kPage, CU_MEM_ADVISE_SET_ACCESSED_BY, kFirstGpu));
  SAY(cuMemPrefetchAsync(managed, 0, kFirstGpu, 0, stream));
  SAY(cuMemPrefetchAsync(managed, kBytes + 1, kFirstGpu, 0, stream));
  SAY(cuMemPrefetchAsync(managed, 8, absent, 0, stream));
  SAY(cuMemPrefetchAsync(managed, 8, none, 0, stream));
  SAY(cuMemPrefetchAsync(managed, 8, kFirstGpu, 1, stream));
  SAY(cuMemPrefetchAsync(managed, kPage, kFirstGpu, 0, stream));
  MUST(cuStreamSynchronize(stream));
  sayRange(kPage), sayRange(kBytes);
  SAY(cuMemRangeGetAttribute(seen, 8, CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, managed, 8));
  SAY(cuMemRangeGetAttribute(seen, 8, CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY, managed, 8)), SAY(seen[1]);
  SAY(cuStreamAttachMemAsync(stream, managed + 8, 0, CU_MEM_ATTACH_GLOBAL));
  SAY(cuStreamAttachMemAsync(stream, managed, 8, CU_MEM_ATTACH_GLOBAL));
  SAY(cuStreamAttachMemAsync(nullptr, managed, kBytes, CU_MEM_ATTACH_SINGLE));
  SAY(cuStreamAttachMemAsync(nullptr, managed, kBytes, CU_MEM_ATTACH_HOST));
}
