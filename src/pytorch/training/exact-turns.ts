import type { Program } from "./program.js";

/** A loop whose turns (iterations) have more allocations than this is found well enough by patterns alone. */
const SHORT_TURN = 16;

/**
 * Patterns reach back over several allocations. So in a short loop they miss the first turns, and a block that is kept in
 * every second turn makes two look like one. Where turns are exactly alike but for such blocks, this finds each by itself.
 */
export function exactTurns(program: Program, anchors: readonly number[]): readonly number[] {
  const { startEvent, freedEvent, requestedBytes, stack } = program.requests;
  const middle = (anchors.length - 1) >> 1;
  const [from, to, end] = anchors.slice(middle - 1, middle + 2);

  const lifeEvents = startEvent[end] - startEvent[from];
  const isKept = (row: number): boolean =>
    freedEvent[row] >= Math.min(startEvent[row] + lifeEvents, program.actions.length);
  const areAlike = (one: number, other: number): boolean =>
    stack[one] === stack[other] && requestedBytes[one] === requestedBytes[other];
  const rows = Array.from({ length: to - from }, (_, at) => from + 1 + at).filter((row) => startEvent[row] >= 0);
  const brief = rows.filter((row) => !isKept(row));
  const repeatsEvery = (length: number): boolean =>
    brief.length % length === 0 && brief.every((row, at) => areAlike(row, brief[at % length]));
  const keptCount = rows.length - brief.length;
  const shortest = brief.findIndex((_, at) => repeatsEvery(at + 1)) + 1;
  const turn = keptCount > 0 && keptCount < brief.length / shortest ? brief.slice(0, shortest) : brief;
  if (turn.length === 0 || (turn === brief && rows.length > SHORT_TURN)) return anchors;

  /**
   * Walks away from the turn for as long as its rows repeat in order, and gives each row that matches the turn's last.
   */
  function walk(direction: 1 | -1): number[] {
    const found: number[] = [];
    let at = direction > 0 ? 0 : turn.length - 1;
    let skipped = 0;
    for (let row = direction > 0 ? from + 1 : from; row >= 0 && row < stack.length; row += direction) {
      if (startEvent[row] < 0) continue;
      // Walking backward reaches the model's weights, which can have the same sizes as a turn's blocks, so skip kept
      // blocks.
      if (areAlike(row, turn[at]) && (direction > 0 || !isKept(row))) {
        if (at === turn.length - 1) found.push(row);
        at = (at + direction + turn.length) % turn.length;
        skipped = 0;
      } else if (!isKept(row) || ++skipped > SHORT_TURN) break;
    }
    return found;
  }
  const found = [...walk(-1).reverse(), ...walk(1)];
  const isWhole = found[0] <= anchors[1] && found[found.length - 1] >= anchors[anchors.length - 2];
  return isWhole && found.length > anchors.length ? found : anchors;
}
