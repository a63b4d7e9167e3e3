// From 2^52 up to 2^53, the low bits of an f64 are a plain integer. So adding 2^52 converts a JavaScript number faster
// than a cast, which must also handle NaN and overflow.
const SHIFT: f64 = 4503599627370496;

export class Whole {
  /** Converts a safe integer that is at least 0. */
  @inline static ofSize(size: f64): i64 {
    return size < SHIFT ? Whole.lowBitsOf(size) : <i64>size;
  }

  /** Converts any number. The result is a valid handle only if the number is exactly that handle. */
  @inline static ofHandle(handle: f64): i64 {
    if (handle + SHIFT - SHIFT != handle) return 0;
    return Whole.lowBitsOf(handle);
  }

  @inline private static lowBitsOf(value: f64): i64 {
    return reinterpret<i64>(value + SHIFT) - reinterpret<i64>(SHIFT);
  }
}
