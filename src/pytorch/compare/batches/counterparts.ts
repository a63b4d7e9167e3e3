import { entryOf } from "../../../core/support/index.js";
import { alignMoves } from "../align/align.js";
import { movesOf } from "../align/moves.js";
import { GROWTH, type Growth, isRegular, type SizeJudge } from "./growth.js";
import { outlasts, type Side } from "./sides.js";

export const NO_COUNTERPART = -1;

/** For each block, the one whose request stands where its request does, and the one whose free stands where its free does. */
function partnersOf(own: Side, other: Side, judge: SizeJudge): Int32Array[] {
  const [ownMoves, otherMoves] = [own, other].map(({ history, callers, sums }) =>
    movesOf(history, callers, sums.isScratch),
  );
  const [byRequest, byFree] = [0, 1].map(() => new Int32Array(own.callers.length).fill(NO_COUNTERPART));
  alignMoves(ownMoves, otherMoves, judge.score, judge.ownBatch * judge.otherBatch).forEach((partner, move) => {
    if (partner >= 0) (ownMoves.isFree[move] ? byFree : byRequest)[ownMoves.block[move]] = otherMoves.block[partner];
  });
  return [byRequest, byFree];
}

/** Blocks that are never freed may be from before either trace, so those that are left are paired by size alone. */
function pairLasting(
  own: Side,
  other: Side,
  judge: SizeJudge,
  counterparts: Int32Array,
  seemsToGrow: (id: number) => boolean,
): void {
  const { ownBatch, otherBatch } = judge;
  const [ownBytes, otherBytes] = [own, other].map(({ history }) => history.blocks.requestedBytes);
  const isTaken = new Uint8Array(otherBytes.length);
  const left: number[] = [];
  counterparts.forEach((partner, id) => {
    if (!outlasts(own.history, id)) return;
    if (partner === NO_COUNTERPART) left.push(id);
    else isTaken[partner] = 1;
  });
  const bySize = new Map<number, number[]>();
  otherBytes.forEach((bytes, id) => {
    if (!isTaken[id] && outlasts(other.history, id)) entryOf(bySize, bytes, () => []).push(id);
  });
  // In this order, a block of the same size in the other run is not needed by any that comes later.
  left.sort(
    (one, another) =>
      (ownBytes[one] - ownBytes[another]) * (otherBatch - ownBatch) || +seemsToGrow(one) - +seemsToGrow(another),
  );
  for (const id of left) {
    const choices = [0, 1, 2].map((power) => bySize.get((ownBytes[id] * otherBatch ** power) / ownBatch ** power));
    counterparts[id] = choices.find((ids) => ids?.length)?.pop() ?? NO_COUNTERPART;
  }
}

/** For each block of a run, the block of the other run that holds the same tensor. The surest signs go first. */
export function findCounterparts(own: Side, other: Side, judge: SizeJudge): Int32Array {
  const [ownBytes, otherBytes] = [own, other].map(({ history }) => history.blocks.requestedBytes);
  const [byRequest, byFree] = partnersOf(own, other, judge);
  const growthWith = (id: number, partner: number): Growth =>
    partner === NO_COUNTERPART ? GROWTH.unmatched : judge.growthOf(ownBytes[id], otherBytes[partner]);

  const counterparts = byRequest.map((partner, id) => {
    if (partner === NO_COUNTERPART) return partner;
    const endsAlike = outlasts(own.history, id)
      ? outlasts(other.history, partner) && growthWith(id, partner) === GROWTH.fixed
      : otherBytes[partner] === otherBytes[byFree[id]];
    return endsAlike ? partner : NO_COUNTERPART;
  });
  pairLasting(own, other, judge, counterparts, (id) => growthWith(id, byRequest[id]) === GROWTH.proportional);

  // One end alone may pair by chance, and a false square would be far off at a large batch.
  const squareSizes = new Set(ownBytes.filter((_bytes, id) => growthWith(id, counterparts[id]) === GROWTH.square));
  return counterparts.map((sure, id) => {
    if (sure !== NO_COUNTERPART) return sure;
    const isLikely = (partner: number): boolean =>
      growthWith(id, partner) === GROWTH.square ? squareSizes.has(ownBytes[id]) : isRegular(growthWith(id, partner));
    const bothLast = outlasts(own.history, id) && outlasts(other.history, byRequest[id]);
    if (bothLast && growthWith(id, byRequest[id]) !== GROWTH.square) return byRequest[id];
    return [byRequest[id], byFree[id]].find(isLikely) ?? NO_COUNTERPART;
  });
}
