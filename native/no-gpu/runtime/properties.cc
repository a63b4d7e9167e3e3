// cudaDeviceProp, which after its first fields is a row of the driver's attributes.
#include <string.h>

#include "entry.h"

namespace cudart {
namespace {

struct PropertiesHead {
  char name[256], uuid[16], luid[8];
  unsigned luidMask;
  size_t totalBytes;
};

// Marks on an attribute's number: its field is a size_t and not an int, or is in one major version only.
constexpr int kWide = 1 << 10, kOnly12 = 1 << 11, kOnly13 = 1 << 12;

// clang-format off
constexpr int kFields[] = {
    // A block's shared memory and registers, the warp, the pitch, and the largest block and grid.
    8 | kWide, 12, 10, 11 | kWide, 1, 2, 3, 4, 5, 6, 7,
    // The clock, constant memory, the compute capability, alignments, multiprocessors and modes.
    13 | kOnly12, 9 | kWide, 75, 76, 14 | kWide, 51 | kWide, 15 | kOnly12, 16, 17 | kOnly12, 18, 19, 20 | kOnly12,
    // The largest textures.
    21, 77, 69 | kOnly12, 22, 23, 73, 74, 70, 71, 72, 45, 46, 24, 25, 26, 47, 48, 49, 52, 42, 43, 27, 28, 29, 53, 54,
    // The largest surfaces, and their alignment.
    55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 30 | kWide,
    // Concurrency, ECC, the PCI address, copy engines, memory and caches.
    31, 32, 33, 34, 50, 35, 40, 41, 36 | kOnly12, 37, 38, 108, 39, 78, 79, 80, 81 | kWide, 82,
    // Managed memory, boards, cooperative launches, and more limits of a block.
    83, 84, 85, 86, 87 | kOnly12, 88, 89, 90, 91, 95, 96 | kOnly12, 97 | kWide, 100, 101, 106, 109, 111 | kWide,
    // Since CUDA 12: registered memory, pools, RDMA, IPC and clusters.
    99, 112, 113, 114, 115, 116, 117, 118, 119, 121, 125, 120, 129,
    // NUMA, MPS and PCI names.
    130 | kOnly13, 131 | kOnly13, 133 | kOnly13, 134 | kOnly13, 139 | kOnly13, 140 | kOnly13, 143 | kOnly13,
};
// clang-format on

Status describeDevice(PropertiesHead* head, size_t bytes, int device) {
  if (!head) return kInvalidValue;
  TRY(checkDevice(device));
  memset(head, 0, bytes);
  TRY(DRIVER(cuDeviceGetName, head->name, int{sizeof head->name}, device));
  TRY(DRIVER(cuDeviceGetUuid_v2, head->uuid, device));
  TRY(DRIVER(cuDeviceTotalMem_v2, &head->totalBytes, device));
  size_t offset = sizeof *head;
  for (const int field : kFields) {
    if (field & (CUDA_MAJOR == 12 ? kOnly13 : kOnly12)) continue;
    const size_t width = field & kWide ? sizeof(size_t) : sizeof(int);
    offset += offset % width;
    if (offset + width > bytes) break;
    // The driver stores an int, which on a little-endian machine is the low half of a zeroed wide field.
    TRY(DRIVER(cuDeviceGetAttribute, reinterpret_cast<char*>(head) + offset, field % kWide, device));
    offset += width;
  }
  return kSuccess;
}

}  // namespace

#if CUDA_MAJOR == 12
// The plain name fills the struct of CUDA 11.
DEVICE_CALL(cudaGetDeviceProperties, PropertiesHead* head, int device) { return describeDevice(head, 728, device); }
DEVICE_CALL(cudaGetDeviceProperties_v2, PropertiesHead* head, int device) { return describeDevice(head, 1032, device); }
#else
DEVICE_CALL(cudaGetDeviceProperties, PropertiesHead* head, int device) { return describeDevice(head, 1008, device); }
#endif

}  // namespace cudart
