import { NONE } from "../problem";

/** A dead end, as the range of sections that proves it. No move outside that range can be its cause. */
@unmanaged
export class Conflict {
  first: i32;
  end: i32;
  /** The section that overflows, or `NONE` if it is a valley that cannot be filled. */
  section: i32;

  set(first: i32, end: i32, section: i32 = NONE): void {
    this.first = first;
    this.end = end;
    this.section = section;
  }

  widen(first: i32, end: i32): void {
    this.first = min(this.first, first);
    this.end = max(this.end, end);
  }

  @inline touches(first: i32, end: i32): bool {
    return this.first < end && first < this.end;
  }
}
