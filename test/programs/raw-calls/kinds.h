// 1,000 bytes of each kind of memory, for asking one question of them all.
#pragma once

#include <utility>
#include <vector>

#include "harness.h"

constexpr size_t kPage = 2 << 20, kKindBytes = 1000;
constexpr CUmemLocation kFirstGpu{CU_MEM_LOCATION_TYPE_DEVICE, 0};

inline CUmemAllocationProp devicePages() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = kFirstGpu;
  return properties;
}

inline CUresult grant(CUdeviceptr address, size_t bytes, int flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
  const CUmemAccessDesc access{kFirstGpu, static_cast<CUmemAccess_flags>(flags)};
  return cuMemSetAccess(address, bytes, &access, 1);
}

inline std::vector<std::pair<const char*, CUdeviceptr>> memoryOfEachKind() {
  CUdeviceptr pooled, managed, mapped;
  CUmemGenericAllocationHandle pages;
  const CUmemAllocationProp properties = devicePages();
  unsigned char* registered = pageableBytes(kKindBytes);
  MUST(cuMemAllocAsync(&pooled, kKindBytes, nullptr));
  MUST(cuMemAllocManaged(&managed, kKindBytes, CU_MEM_ATTACH_GLOBAL));
  MUST(cuMemHostRegister(registered, kKindBytes, 0));
  MUST(cuMemAddressReserve(&mapped, kPage, 0, 0, 0));
  MUST(cuMemCreate(&pages, kPage, &properties, 0));
  MUST(cuMemMap(mapped, kPage, 0, pages, 0));
  MUST(grant(mapped, kPage));
  return {{"device", deviceBytes(kKindBytes)},
          {"pooled", pooled},
          {"managed", managed},
          {"pinned", addressOf(pinnedBytes(kKindBytes))},
          {"registered", addressOf(registered)},
          {"mapped", mapped},
          {"pageable", addressOf(pageableBytes(4 * kKindBytes))}};
}
