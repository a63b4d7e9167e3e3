// Conversions between f32 and narrower floats, four lanes at a time, rounding to nearest even. Each lane of a narrow
// value is an i32. As in CUDA, every NaN narrows to the one with all bits set but the sign.

const F32_MANTISSA_BITS = 23;
const F32_BIAS = 127;
const F32_INFINITY = 0x7f800000;

export class Lanes {
  @inline static magnitude(values: v128): v128 {
    return v128.and(values, i32x4.splat(0x7fffffff));
  }

  @inline static isNan(magnitude: v128): v128 {
    return i32x4.gt_s(magnitude, i32x4.splat(F32_INFINITY));
  }

  /** Shifts right. Adding just under a half, and one more where the kept part is odd, rounds to nearest even. */
  @inline static dropBits(bits: v128, count: i32): v128 {
    const odd = v128.and(i32x4.shr_u(bits, count), i32x4.splat(1));
    return i32x4.shr_u(i32x4.add(i32x4.add(bits, i32x4.splat((1 << (count - 1)) - 1)), odd), count);
  }

  /** The unsigned code of a magnitude in a format with a narrower exponent. Values over `largest` become `largest`. */
  @inline static narrow(magnitude: v128, mantissaBits: i32, bias: i32, largest: f32): v128 {
    const dropped = F32_MANTISSA_BITS - mantissaBits;
    const smallestNormal = i32x4.splat((F32_BIAS + 1 - bias) << F32_MANTISSA_BITS);
    const clamped = i32x4.min_s(magnitude, f32x4.splat(largest));
    const exponent = i32x4.max_s(v128.and(clamped, i32x4.splat(F32_INFINITY)), smallestNormal);
    // The last bit of `anchor` is worth the last bit of the result, so the processor's own addition does the rounding.
    const anchor = i32x4.add(exponent, i32x4.splat(dropped << F32_MANTISSA_BITS));
    const significand = i32x4.sub(f32x4.add(clamped, anchor), anchor);
    // This exponent is one too low, and a normal number's leading 1 carries into it.
    return i32x4.add(i32x4.shr_u(i32x4.sub(exponent, smallestNormal), dropped), significand);
  }

  /** The f32 of a finite code with no sign. It makes no f32 subnormal on the way, which some processors are slow at. */
  @inline static widen(code: v128, mantissaBits: i32, bias: i32): v128 {
    const rebias = i32x4.splat((F32_BIAS - bias) << F32_MANTISSA_BITS);
    const normal = i32x4.add(i32x4.shl(code, F32_MANTISSA_BITS - mantissaBits), rebias);
    const smallest = i32x4.splat((F32_BIAS + 1 - bias - mantissaBits) << F32_MANTISSA_BITS);
    const subnormal = f32x4.mul(f32x4.convert_i32x4_s(code), smallest);
    return v128.bitselect(subnormal, normal, i32x4.lt_s(code, i32x4.splat(1 << mantissaBits)));
  }

  @inline static withSign(code: v128, values: v128, magnitude: v128, bits: i32): v128 {
    const nan = Lanes.isNan(magnitude);
    const sign = v128.andnot(v128.xor(values, magnitude), nan);
    return v128.or(code, i32x4.shr_u(v128.or(sign, i32x4.shr_u(nan, 1)), 32 - bits));
  }

  @inline static toBf16(values: v128): v128 {
    return v128.bitselect(i32x4.splat(0x7fff), Lanes.dropBits(values, 16), Lanes.isNan(Lanes.magnitude(values)));
  }

  /** 65536 is the first value past f16's range, so clamping to it yields the code of infinity. */
  @inline static toF16(values: v128): v128 {
    const magnitude = Lanes.magnitude(values);
    return Lanes.withSign(Lanes.narrow(magnitude, 10, 15, 65536), values, magnitude, 16);
  }

  /** There is no infinity: like CUDA, this saturates to 448. */
  @inline static toF8e4m3(values: v128): v128 {
    const magnitude = Lanes.magnitude(values);
    return Lanes.withSign(Lanes.narrow(magnitude, 3, 7, 448), values, magnitude, 8);
  }

  /** The format has an infinity, but like CUDA this never produces it: larger values become 57344. */
  @inline static toF8e5m2(values: v128): v128 {
    const magnitude = Lanes.magnitude(values);
    return Lanes.withSign(Lanes.narrow(magnitude, 2, 15, 57344), values, magnitude, 8);
  }

  @inline static fromF16(codes: v128): v128 {
    const code = v128.and(codes, i32x4.splat(0x7fff));
    const notFinite = v128.and(i32x4.gt_s(code, i32x4.splat(0x7bff)), i32x4.splat(F32_INFINITY));
    return v128.or(v128.or(Lanes.widen(code, 10, 15), notFinite), i32x4.shl(v128.xor(codes, code), 16));
  }

  @inline static fromF8e4m3(codes: v128): v128 {
    const code = v128.and(codes, i32x4.splat(0x7f));
    const nan = v128.and(i32x4.eq(code, i32x4.splat(0x7f)), i32x4.splat(F32_INFINITY));
    return v128.or(v128.or(Lanes.widen(code, 3, 7), nan), i32x4.shl(v128.xor(codes, code), 24));
  }

  /** An f8e5m2 is the upper byte of an f16. */
  @inline static fromF8e5m2(codes: v128): v128 {
    return Lanes.fromF16(i32x4.shl(codes, 8));
  }
}
