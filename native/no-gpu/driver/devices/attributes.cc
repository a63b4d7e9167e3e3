#include "devices.h"

namespace nogpu {
namespace {

constexpr int kBusAttribute = 33;

// By their numbers in cuda.h, ten to a line. They are those of an H200, but what the stand-in lacks is 0: sharing with
// other processes and devices, sparse arrays, compression, and pools and pages on the host.
// clang-format off
constexpr int kAttributes[] = {
    1024, 1024, 1024, 64, 2147483647, 65535, 65535, 49152, 65536, 32,  // 1
    2147483647, 65536, 1980000, 512, 1, 132, 0, 0, 1, 0,  // 11
    131072, 131072, 65536, 16384, 16384, 16384, 32768, 32768, 2048, 512,  // 21
    1, 1, 0, 0, 0, 3201000, 6016, 62914560, 2048, 3,  // 31
    1, 32768, 2048, 1, 32768, 32768, 8192, 8192, 32768, 0,  // 41
    32, 32768, 32768, 2046, 32768, 131072, 65536, 16384, 16384, 16384,  // 51
    32768, 2048, 32768, 32768, 2048, 32768, 32768, 2046, 268435456, 131072,  // 61
    65000, 2097120, 32768, 32768, 9, 0, 32768, 1, 1, 1,  // 71
    233472, 65536, 1, 0, 0, 0, 2, 0, 1, 1,  // 81
    1, 0, 0, 0, 1, 1, 232448, 0, 1, 0,  // 91
    0, 1, 0, 0, 0, 32, 0, 39321600, 134217728, 0,  // 101
    1024, 0, 1, 0, 1, 0, 0, 0, 0, 1,  // 111
    0, 1, 1, 0, 0, 4, 1, 0, 1, 0,  // 121
    -1, 0, 0, 0, 0, 0, 0, 0, 590680286, 415174878,  // 131
    0, 0, 0, 0, 0, 0, 0, 0,  // 141
};
// clang-format on

}  // namespace

int deviceAttribute(int attribute, const Device& device) {
  require(attribute >= 1 && attribute <= static_cast<int>(std::size(kAttributes)));
  return attribute == kBusAttribute ? device.ordinal + 1 : kAttributes[attribute - 1];
}

}  // namespace nogpu
