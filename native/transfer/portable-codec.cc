#include <cstring>

#include "transfer/codec.h"

namespace memtwin {
namespace {

constexpr uint32_t kSign = 0x80000000;
constexpr uint32_t kInfinity = 0x7f800000;

template <typename To, typename From>
To bitCast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// Shifts right, to nearest even.
uint32_t dropBits(uint32_t bits, int count) { return (bits + (1u << (count - 1)) - 1 + (bits >> count & 1)) >> count; }

// A float with a narrower exponent than f32. Every magnitude over kLargest becomes kLargest, and codes from
// kFirstNotFinite up are infinity or NaN.
template <typename Code, int kMantissaBits, int kBias, uint32_t kLargest, uint32_t kFirstNotFinite>
struct SmallFloat {
  static constexpr int kDropped = 23 - kMantissaBits;
  static constexpr int kSignShift = 32 - 8 * sizeof(Code);
  static constexpr uint32_t kAllButSign = ~kSign >> kSignShift;
  static constexpr uint32_t kRebias = (127 - kBias) << 23;
  // The last bit of this f32 is worth the format's smallest subnormal, so adding it makes the processor do the
  // rounding.
  static constexpr uint32_t kAnchor = kRebias + ((kDropped + 1) << 23);

  static Code encode(uint32_t bits) {
    const uint32_t magnitude = bits & ~kSign;
    if (magnitude > kInfinity) return kAllButSign;
    const uint32_t code = magnitude < kRebias + (1 << 23)
                              ? bitCast<uint32_t>(bitCast<float>(magnitude) + bitCast<float>(kAnchor)) - kAnchor
                              : std::min(dropBits(magnitude - kRebias, kDropped), kLargest);
    return static_cast<Code>(code | (bits & kSign) >> kSignShift);
  }

  static uint32_t decode(Code withSign) {
    const uint32_t code = withSign & kAllButSign;
    const uint32_t magnitude = code < 1u << kMantissaBits
                                   ? bitCast<uint32_t>(bitCast<float>(kAnchor + code) - bitCast<float>(kAnchor))
                                   : (code << kDropped) + kRebias;
    return magnitude | (code >= kFirstNotFinite ? kInfinity : 0) | (withSign ^ code) << kSignShift;
  }
};

using F16 = SmallFloat<uint16_t, 10, 15, 0x7c00, 0x7c00>;
using F8e4m3 = SmallFloat<uint8_t, 3, 7, 0x7e, 0x7f>;
using F8e5m2 = SmallFloat<uint8_t, 2, 15, 0x7b, 0x7c>;

struct Bf16 {
  static uint16_t encode(uint32_t bits) {
    return static_cast<uint16_t>((bits & ~kSign) > kInfinity ? 0x7fff : dropBits(bits, 16));
  }
  static uint32_t decode(uint16_t code) { return uint32_t{code} << 16; }
};

template <typename From, typename To, To (*convert)(From)>
void convertEach(const uint8_t* from, uint8_t* to, size_t elements) {
  for (size_t index = 0; index < elements; index++) {
    From value;
    std::memcpy(&value, from + index * sizeof value, sizeof value);
    const To converted = convert(value);
    std::memcpy(to + index * sizeof converted, &converted, sizeof converted);
  }
}

template <typename Format>
Codec codecOf(Direction direction) {
  using Code = decltype(Format::encode(0));
  if (direction == Direction::encode) return {4, sizeof(Code), convertEach<uint32_t, Code, Format::encode>};
  return {sizeof(Code), 4, convertEach<Code, uint32_t, Format::decode>};
}

void copyBytes(const uint8_t* from, uint8_t* to, size_t bytes) { std::memcpy(to, from, bytes); }

}  // namespace

Codec portableCodec(Encoding encoding, Direction direction) {
  switch (encoding) {
    case Encoding::bf16:
      return codecOf<Bf16>(direction);
    case Encoding::f16:
      return codecOf<F16>(direction);
    case Encoding::f8e4m3:
      return codecOf<F8e4m3>(direction);
    case Encoding::f8e5m2:
      return codecOf<F8e5m2>(direction);
    case Encoding::bytes:
      break;
  }
  return {1, 1, copyBytes};
}

}  // namespace memtwin
