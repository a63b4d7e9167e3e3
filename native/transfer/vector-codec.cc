// AVX2 loops. Only the functions marked AVX2 use it, so the addon still loads on a processor without.
#include "transfer/codec.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,f16c")))

namespace memtwin {
namespace {

constexpr size_t kLineBytes = 64;
// The processor's own prefetcher stops at each page's end, which leaves a converting thread waiting for memory.
constexpr size_t kPrefetchBytes = 8192;

AVX2 inline __m256i splat(int value) { return _mm256_set1_epi32(value); }
AVX2 inline __m256i load32Bytes(const uint8_t* from) {
  return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from));
}
AVX2 inline __m128i load16Bytes(const uint8_t* from) { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)); }
AVX2 inline __m256i magnitudeOf(__m256i bits) { return _mm256_and_si256(bits, splat(0x7fffffff)); }

AVX2 inline __m256i replaceNan(__m256i bits, __m256i otherwise, int replacement) {
  return _mm256_blendv_epi8(otherwise, splat(replacement), _mm256_cmpgt_epi32(magnitudeOf(bits), splat(0x7f800000)));
}

// Shifts right, to nearest even.
AVX2 inline __m256i dropBits(__m256i bits, int count) {
  const __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, count), splat(1));
  return _mm256_srli_epi32(_mm256_add_epi32(_mm256_add_epi32(bits, splat((1 << (count - 1)) - 1)), odd), count);
}

AVX2 inline __m256i eightBf16(const uint8_t* from) {
  const __m256i bits = load32Bytes(from);
  return replaceNan(bits, dropBits(bits, 16), 0x7fff);
}

AVX2 inline __m128i eightF16(const uint8_t* from) {
  const __m256i bits = load32Bytes(from);
  return _mm256_cvtps_ph(_mm256_castsi256_ps(replaceNan(bits, bits, 0x7fffffff)), _MM_FROUND_TO_NEAREST_INT);
}

// portable-codec.cc explains these numbers.
template <int kMantissaBits, int kBias, int kLargestCode>
struct F8 {
  static constexpr int kDropped = 23 - kMantissaBits;
  static constexpr int kRebias = (127 - kBias) << 23;
  static constexpr int kAnchor = kRebias + ((kDropped + 1) << 23);
  static constexpr int kLargest = kLargestCode;
  static constexpr int kSmallestNormal = 1 << kMantissaBits;
  static constexpr float kSmallest = 1.0f / (1 << (kBias + kMantissaBits - 1));
};

using F8e4m3 = F8<3, 7, 0x7e>;
using F8e5m2 = F8<2, 15, 0x7b>;

template <typename Format>
AVX2 inline __m256i eightF8(const uint8_t* from) {
  const __m256i bits = load32Bytes(from), magnitude = magnitudeOf(bits), anchor = splat(Format::kAnchor);
  const __m256i rounded = dropBits(_mm256_sub_epi32(magnitude, splat(Format::kRebias)), Format::kDropped);
  const __m256i normal = _mm256_min_epu32(rounded, splat(Format::kLargest));
  const __m256 anchored = _mm256_add_ps(_mm256_castsi256_ps(magnitude), _mm256_castsi256_ps(anchor));
  const __m256i subnormal = _mm256_sub_epi32(_mm256_castps_si256(anchored), anchor);
  const __m256i isSubnormal = _mm256_cmpgt_epi32(splat(Format::kRebias + (1 << 23)), magnitude);
  const __m256i code = _mm256_blendv_epi8(normal, subnormal, isSubnormal);
  return replaceNan(bits, _mm256_or_si256(code, _mm256_srli_epi32(_mm256_xor_si256(bits, magnitude), 24)), 0x7f);
}

// Each of these makes the next 32 bytes of output.

AVX2 inline __m256i encodeBf16(const uint8_t* from) {
  // Packing works within each half of a register, so the quarters come out in the order 0, 2, 1, 3.
  return _mm256_permute4x64_epi64(_mm256_packus_epi32(eightBf16(from), eightBf16(from + 32)), 0xd8);
}

AVX2 inline __m256i encodeF16(const uint8_t* from) { return _mm256_set_m128i(eightF16(from + 32), eightF16(from)); }

template <typename Format>
AVX2 inline __m256i encodeF8(const uint8_t* from) {
  const __m256i low = _mm256_packus_epi32(eightF8<Format>(from), eightF8<Format>(from + 32));
  const __m256i high = _mm256_packus_epi32(eightF8<Format>(from + 64), eightF8<Format>(from + 96));
  return _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

AVX2 inline __m256i decodeBf16(const uint8_t* from) {
  return _mm256_slli_epi32(_mm256_cvtepu16_epi32(load16Bytes(from)), 16);
}

AVX2 inline __m256i decodeF16(const uint8_t* from) {
  const __m128i codes = load16Bytes(from);
  // The instruction sets the quiet bit of a signalling NaN, and `decode` keeps every bit.
  const __m256i signalling =
      _mm256_cmpeq_epi32(_mm256_and_si256(_mm256_cvtepu16_epi32(codes), splat(0x7e00)), splat(0x7c00));
  return _mm256_andnot_si256(_mm256_and_si256(signalling, splat(1 << 22)), _mm256_castps_si256(_mm256_cvtph_ps(codes)));
}

template <typename Format>
AVX2 inline __m256i decodeF8(const uint8_t* from) {
  const __m256i withSign = _mm256_cvtepu8_epi32(_mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)));
  const __m256i code = _mm256_and_si256(withSign, splat(0x7f));
  const __m256i normal = _mm256_add_epi32(_mm256_slli_epi32(code, Format::kDropped), splat(Format::kRebias));
  const __m256 subnormal = _mm256_mul_ps(_mm256_cvtepi32_ps(code), _mm256_set1_ps(Format::kSmallest));
  const __m256i isSubnormal = _mm256_cmpgt_epi32(splat(Format::kSmallestNormal), code);
  const __m256i magnitude = _mm256_blendv_epi8(normal, _mm256_castps_si256(subnormal), isSubnormal);
  const __m256i notFinite = _mm256_and_si256(_mm256_cmpgt_epi32(code, splat(Format::kLargest)), splat(0x7f800000));
  return _mm256_or_si256(_mm256_or_si256(magnitude, notFinite), _mm256_slli_epi32(_mm256_xor_si256(withSign, code), 24));
}

// Writes whole cache lines with `next32Bytes`, and leaves both ragged ends to the portable loop.
template <Encoding encoding, Direction direction, size_t kFromBytes, size_t kToBytes,
          __m256i (*next32Bytes)(const uint8_t*), bool kBypassCache>
AVX2 void runByLines(const uint8_t* from, uint8_t* to, size_t elements) {
  constexpr size_t kLineElements = kLineBytes / kToBytes;
  constexpr size_t kSourceBytes = kLineElements * kFromBytes;
  const auto runPortable = portableCodec(encoding, direction).run;

  const size_t head = std::min(elements, -reinterpret_cast<uintptr_t>(to) % kLineBytes / kToBytes);
  runPortable(from, to, head);
  from += head * kFromBytes;
  to += head * kToBytes;
  elements -= head;

  // A target that is not aligned to its element size never reaches the start of a cache line.
  const bool bypass = kBypassCache && reinterpret_cast<uintptr_t>(to) % kLineBytes == 0;
  for (; elements >= kLineElements; elements -= kLineElements, from += kSourceBytes, to += kLineBytes) {
    for (size_t line = 0; line < kSourceBytes; line += kLineBytes) {
      const uintptr_t ahead = reinterpret_cast<uintptr_t>(from) + kPrefetchBytes + line;
      _mm_prefetch(reinterpret_cast<const char*>(ahead), _MM_HINT_T1);
    }
    const __m256i low = next32Bytes(from), high = next32Bytes(from + kSourceBytes / 2);
    auto* line = reinterpret_cast<__m256i*>(to);
    if (bypass) {
      _mm256_stream_si256(line, low);
      _mm256_stream_si256(line + 1, high);
    } else {
      _mm256_storeu_si256(line, low);
      _mm256_storeu_si256(line + 1, high);
    }
  }
  // Without it, the GPU could read the chunk before these stores have left the processor.
  if (bypass) _mm_sfence();
  runPortable(from, to, elements);
}

template <Encoding encoding, size_t kCodeBytes, __m256i (*encode)(const uint8_t*), __m256i (*decode)(const uint8_t*),
          bool kBypassCache>
Codec converter(Direction direction) {
  if (direction == Direction::encode) {
    return {4, kCodeBytes, runByLines<encoding, Direction::encode, 4, kCodeBytes, encode, kBypassCache>};
  }
  return {kCodeBytes, 4, runByLines<encoding, Direction::decode, kCodeBytes, 4, decode, kBypassCache>};
}

template <bool kBypassCache>
Codec avx2Codec(Encoding encoding, Direction direction) {
  switch (encoding) {
    case Encoding::bf16:
      return converter<Encoding::bf16, 2, encodeBf16, decodeBf16, kBypassCache>(direction);
    case Encoding::f16:
      return converter<Encoding::f16, 2, encodeF16, decodeF16, kBypassCache>(direction);
    case Encoding::f8e4m3:
      return converter<Encoding::f8e4m3, 1, encodeF8<F8e4m3>, decodeF8<F8e4m3>, kBypassCache>(direction);
    case Encoding::f8e5m2:
      return converter<Encoding::f8e5m2, 1, encodeF8<F8e5m2>, decodeF8<F8e5m2>, kBypassCache>(direction);
    case Encoding::bytes:
      break;
  }
  // For a cached copy from an array, memcpy is fastest. From the ring into an array, it is several times slower than
  // this loop on an AMD EPYC.
  if (!kBypassCache && direction == Direction::encode) return portableCodec(encoding, direction);
  return {1, 1, runByLines<Encoding::bytes, Direction::encode, 1, 1, load32Bytes, kBypassCache>};
}

}  // namespace

Codec vectorCodec(Encoding encoding, Direction direction, bool bypassCache) {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("f16c")) return portableCodec(encoding, direction);
  return bypassCache ? avx2Codec<true>(encoding, direction) : avx2Codec<false>(encoding, direction);
}

}  // namespace memtwin

#else

memtwin::Codec memtwin::vectorCodec(Encoding encoding, Direction direction, bool) {
  return portableCodec(encoding, direction);
}

#endif
