import { expect, test } from "vitest";
import { alignMoves } from "../../src/pytorch/compare/align/align.js";

/** Requests alone, with sizes that repeat only from one step to the next. */
function movesOf(length, sizeAt) {
  const bytes = Float64Array.from({ length }, (_each, move) => sizeAt(move));
  const none = new Int32Array(length);
  return { block: none, caller: none, isFree: new Uint8Array(length), life: new Float32Array(length).fill(3), bytes };
}

function align(own, other) {
  let compared = 0;
  const score = (ownBytes, otherBytes) => {
    compared++;
    return ownBytes === 2 * otherBytes ? 3 : -3;
  };
  return { partners: alignMoves(own, other, score, 8), comparedForAMove: compared / own.bytes.length };
}

const STEP = 701;
const inStep = (move) => 2 * (move % STEP) + 1;

test("a long run is paired with a short one that starts elsewhere, for a fixed amount of work a move", () => {
  const other = movesOf(3 * STEP, (move) => inStep(move + 300));
  // Every tenth move is one that the other run lacks.
  const own = movesOf(20_000, (move) => (move % 10 === 9 ? 7 : 2 * inStep(move - Math.floor(move / 10))));
  const { partners, comparedForAMove } = align(own, other);
  const wrong = own.bytes.filter((bytes, move) => bytes !== 7 && bytes !== 2 * other.bytes[partners[move]]);
  expect(wrong).toHaveLength(0);
  expect(comparedForAMove).toBeLessThan(250);
});

test("runs with nothing in common are not paired, and cost no more", () => {
  const [own, other] = [movesOf(20_000, () => 7), movesOf(20_000, inStep)];
  const { partners, comparedForAMove } = align(own, other);
  expect(partners.every((partner) => partner < 0)).toBe(true);
  expect(comparedForAMove).toBeLessThan(250);
});
