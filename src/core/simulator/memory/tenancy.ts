// The blocks that a program has placed in one parent. All offsets count from the start of the allocation.
import { type Range, RangeList } from "../ordering/range-list.js";
import type { Step } from "../step.js";

export interface Tenant {
  readonly offset: number;
  readonly bytes: number;
  readonly tenancy: Tenancy<Tenant> | undefined;
  readonly freed: Step | undefined;
}

/**
 * A range of the parent that belongs to `owner`. With no `written`, the owner was placed there and has not written it,
 * so it reads as undefined. Otherwise `written` is the op that last wrote it through the owner.
 */
export interface Claim<Owner> extends Range {
  readonly owner: Owner;
  readonly written: Step | undefined;
  /** The claim is never split: a write to any of its bytes removes all of it. */
  readonly isWhole?: boolean;
  /** A freed block that may have written these bytes since, so its reading them is no finding. */
  readonly excused?: Owner;
}

/** The initial state of a new block's bytes. With "lenient" they are undefined, but writing any of them defines all. */
export type Start = "undefined" | "lenient" | "unknown";

export class Tenancy<Owner extends Tenant> {
  /** The live blocks, empty ones too. */
  readonly live = new Set<Owner>();
  /** Whether any block has had blocks of its own. */
  isNested = false;
  /** Whether any block has been private. Until then each byte is seen through one block, so writes add no claims. */
  hasPrivateBlocks = false;
  private readonly places = new RangeList<Range & { readonly owner: Owner }>();
  private readonly claims = new RangeList<Claim<Owner>>();

  /** The first live block that has any of these bytes. */
  holderOf(start: number, end: number): Owner | undefined {
    const place = this.places.seek(start);
    return place && Math.max(place.start, start) < Math.min(place.end, end) ? place.owner : undefined;
  }

  add(owner: Owner, startsAs: Start = "undefined"): void {
    const { offset: start, bytes } = owner;
    this.live.add(owner);
    if (bytes === 0) return;
    this.places.seek(start);
    this.places.insert({ start, end: start + bytes, owner });
    if (startsAs === "unknown") this.release(start, start + bytes);
    else this.claim({ start, end: start + bytes, owner, written: undefined, isWhole: startsAs === "lenient" });
  }

  /** The block's claims stay, since a graph may go on using its bytes. */
  remove(owner: Owner): void {
    this.live.delete(owner);
    if (owner.bytes > 0 && this.places.seek(owner.offset)) this.places.remove();
  }

  /** The claims that overlap the range, in order, clipped to it. */
  claimsIn(start: number, end: number): Claim<Owner>[] {
    const found: Claim<Owner>[] = [];
    for (let claim = this.claims.seek(start); claim && claim.start < end; claim = this.claims.next()) {
      found.push({ ...claim, start: Math.max(start, claim.start), end: Math.min(end, claim.end) });
    }
    return found;
  }

  /** Neighbours of one owner are joined, so that a block that is written in many pieces is still read as one. */
  claim(claim: Claim<Owner>): void {
    const { claims } = this;
    const isAlike = (other: Claim<Owner>): boolean =>
      other.owner === claim.owner && !other.written === !claim.written && other.excused === claim.excused;
    this.release(claim.start, claim.end, claim.owner);
    const before = claims.seek(claim.start - 1);
    if (before?.end === claim.start && isAlike(before)) {
      claim.start = before.start;
      claims.remove();
    }
    const after = claims.seek(claim.end);
    if (after?.start === claim.end && isAlike(after)) {
      claim.end = after.end;
      claims.remove();
    }
    claims.insert(claim);
  }

  /**
   * Notes that `writer` may have written these bytes, so that its reading them is no finding. It gets no claim. If it
   * is freed, the claims of other writes stay, since they matter to the live block that has those bytes now.
   */
  excuse(start: number, end: number, writer: Owner): void {
    for (const claim of this.claimsIn(start, end)) {
      if (claim.written && (claim.owner === writer || claim.excused === writer)) continue;
      if (claim.written && writer.freed) this.claim({ ...claim, excused: writer });
      else this.release(claim.start, claim.end, writer);
    }
  }

  /** Removes the claims on a range that has been written, here and inside every nested block but `writer`. */
  release(start: number, end: number, writer?: Owner): void {
    const { claims, places } = this;
    let claim = claims.seek(start);
    if (claim && claim.start < start && !claim.isWhole) claims.insert({ ...claim, end: start });
    while (claim && claim.end <= end) claim = claims.remove();
    if (claim && claim.start < end) {
      if (claim.isWhole) claims.remove();
      else claim.start = end;
    }
    if (!this.isNested) return;
    for (let place = places.seek(start); place && place.start < end; place = places.next()) {
      if (place.owner !== writer) place.owner.tenancy?.release(start, end);
    }
  }
}
