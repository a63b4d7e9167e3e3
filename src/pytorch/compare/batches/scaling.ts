import { findCounterparts, NO_COUNTERPART } from "./counterparts.js";
import { GROWTH, isRegular, SizeJudge } from "./growth.js";
import { Kinds } from "./kinds.js";
import { perSampleShares } from "./per-sample.js";
import { isBrief, outlasts, type Side, startsMidRun } from "./sides.js";

/** How each block of one run goes with the batch, going by another run. */
export interface Scaling {
  readonly own: Side;
  readonly other: Side;
  readonly judge: SizeJudge;
  /** Codes of `GROWTH`. */
  readonly growth: Uint8Array;
  /** Each block's size at the other run's batch. */
  readonly otherBytes: Float64Array;
  /** 1 for the blocks that have a counterpart of their own. */
  readonly isPaired: Uint8Array;
  /** The blocks whose number grows with the batch. Their sizes grow in its place. */
  readonly perSample: ReadonlySet<number>;
  /** Whether most sizes differ by no one factor, as when each batch is padded to its own longest sample. */
  readonly lengthsVary: boolean;
  /** The factor from the smaller batch to the larger that holds for the most blocks, among those that change size. */
  readonly usualFactor: number;
}

const [NO_EXAMPLE, MIXED] = [-1, -2];

/** A block with no counterpart goes as the others of its stack and size do, if they all agree. */
function followKin({ history: { blocks } }: Side, growth: Uint8Array, otherBytes: Float64Array): void {
  const kinds = new Kinds();
  const kindOf = kinds.of(blocks.stack, blocks.requestedBytes);
  const examples = new Int32Array(kinds.count).fill(NO_EXAMPLE);
  kindOf.forEach((kind, id) => {
    if (growth[id] === GROWTH.unmatched || examples[kind] === MIXED) return;
    examples[kind] = examples[kind] === NO_EXAMPLE || growth[examples[kind]] === growth[id] ? id : MIXED;
  });
  kindOf.forEach((kind, id) => {
    const example = examples[kind];
    if (growth[id] !== GROWTH.unmatched || example < 0 || !isRegular(growth[example])) return;
    growth[id] = growth[example];
    otherBytes[id] = otherBytes[example];
  });
}

/** A false square is far off at a large batch, and among sizes that are powers of two it is easily met by chance. */
function dropChanceSquares(own: Side, other: Side, growth: Uint8Array, otherBytes: Float64Array): void {
  const { requestedBytes } = own.history.blocks;
  const squares = new Map<number, number>();
  const count = (counts: Map<number, number>, bytes: number): void =>
    void counts.set(bytes, (counts.get(bytes) ?? 0) + 1);
  requestedBytes.forEach((bytes, id) => growth[id] === GROWTH.square && count(squares, bytes));
  const all = new Map<number, number>();
  for (const bytes of requestedBytes) if (squares.has(bytes)) count(all, bytes);
  const hasLooseEnds = [own, other].some(startsMidRun);
  requestedBytes.forEach((bytes, id) => {
    if (growth[id] !== GROWTH.square) return;
    const isRoughWorkspace = isBrief(own.history, id) && bytes * other.batch ** 2 !== otherBytes[id] * own.batch ** 2;
    const isOddOneOut = hasLooseEnds && squares.get(bytes) === 1 && all.get(bytes) !== 1;
    if (isRoughWorkspace || isOddOneOut) growth[id] = GROWTH.unmatched;
  });
}

/** A profiler's trace has only the total of what came before it. That is taken to be parameters and the like. */
function fixEarlierBlocks(
  { history, snapshot }: Side,
  growth: Uint8Array,
  otherBytes: Float64Array,
  isPaired: Uint8Array,
): void {
  const { requestedBytes, startEvent } = history.blocks;
  requestedBytes.forEach((bytes, id) => {
    const isMadeUp = snapshot.fromProfiler && startEvent[id] < 0;
    if (!outlasts(history, id) || (isPaired[id] && !isMadeUp)) return;
    growth[id] = GROWTH.fixed;
    otherBytes[id] = bytes;
    isPaired[id] = 1;
  });
}

function factorsOf({ own, other, growth, otherBytes }: Pick<Scaling, "own" | "other" | "growth" | "otherBytes">) {
  const counts = new Map<number, number>();
  let [changed, regular] = [0, 0];
  own.history.blocks.requestedBytes.forEach((bytes, id) => {
    if (growth[id] === GROWTH.fixed || growth[id] === GROWTH.unmatched) return;
    const factor = Math.round(100 * (bytes / otherBytes[id]) ** Math.sign(own.batch - other.batch)) / 100;
    counts.set(factor, (counts.get(factor) ?? 0) + 1);
    changed++;
    if (isRegular(growth[id])) regular++;
  });
  const [usualFactor, usual] = [...counts].reduce((most, each) => (each[1] > most[1] ? each : most), [1, 0]);
  return { usualFactor, lengthsVary: Math.max(regular, usual) < changed / 2 };
}

export function scalingOf(own: Side, other: Side): Scaling {
  const judge = new SizeJudge(
    own.batch,
    other.batch,
    [own, other].some(({ snapshot }) => snapshot.fromProfiler),
  );
  const ownBytes = own.history.blocks.requestedBytes;
  const counterparts = findCounterparts(own, other, judge);
  const isPaired = Uint8Array.from(counterparts, (partner) => +(partner !== NO_COUNTERPART));
  const otherBytes = ownBytes.map((_bytes, id) =>
    isPaired[id] ? other.history.blocks.requestedBytes[counterparts[id]] : 0,
  );
  const growth = isPaired.map((paired, id) =>
    paired ? judge.growthOf(ownBytes[id], otherBytes[id]) : GROWTH.unmatched,
  );
  dropChanceSquares(own, other, growth, otherBytes);
  if (judge.areRounded) fixEarlierBlocks(own, growth, otherBytes, isPaired);
  const shares = perSampleShares(own, other, growth);
  followKin(own, growth, otherBytes);
  for (const [id, share] of shares) {
    growth[id] = GROWTH.proportional;
    otherBytes[id] = share * ownBytes[id];
  }
  const sizes = { own, other, growth, otherBytes };
  return { ...sizes, ...factorsOf(sizes), judge, isPaired, perSample: new Set(shares.keys()) };
}
