import { mixHash, type Moves } from "./moves.js";

/** The moves on each side that make up a move's setting. */
const NEIGHBOURS = 4;

/** For each move, the first one that has the same sizes around it. */
function firstAlike({ bytes, isFree }: Moves): Int32Array {
  const marks = new Int32Array(bytes.length).map((_mark, move) =>
    mixHash(mixHash(isFree[move], bytes[move]), bytes[move] / 2 ** 32),
  );
  const hashes = marks.map((_mark, move) => {
    let hash = 0;
    for (let at = Math.max(0, move - NEIGHBOURS); at <= move + NEIGHBOURS && at < marks.length; at++)
      hash = mixHash(hash, marks[at]);
    return hash;
  });
  const firsts = new Int32Array(2 ** Math.ceil(Math.log2(2 * bytes.length + 1))).fill(-1);
  const mask = firsts.length - 1;
  return hashes.map((hash, move) => {
    let slot = hash & mask;
    while (firsts[slot] >= 0 && (hashes[firsts[slot]] !== hash || marks[firsts[slot]] !== marks[move]))
      slot = (slot + 1) & mask;
    if (firsts[slot] < 0) firsts[slot] = move;
    return firsts[slot];
  });
}

/**
 * Each step of a loop should get the same answer. So where most moves with the same sizes around them have partners of one
 * size, the rest get such a partner too. That mends the ends of stretches, where a pairing may be mere chance.
 */
export function followMajority(own: Moves, other: Moves, partners: Int32Array): Int32Array {
  const groups = firstAlike(own);
  const [leaders, leads] = [0, 1].map(() => new Int32Array(groups.length));
  const agrees = (partner: number, group: number): boolean => other.bytes[partner] === other.bytes[leaders[group]];
  // Boyer and Moore's vote finds the only size that can have a majority. The second pass counts whether it has.
  partners.forEach((partner, move) => {
    if (partner < 0) return;
    const group = groups[move];
    if (leads[group] === 0) leaders[group] = partner;
    leads[group] += agrees(partner, group) ? 1 : -1;
  });
  leads.fill(0);
  partners.forEach((partner, move) => {
    if (partner >= 0) leads[groups[move]] += agrees(partner, groups[move]) ? 1 : -1;
  });
  return partners.map((partner, move) => {
    const group = groups[move];
    return leads[group] > 0 && (partner < 0 || !agrees(partner, group)) ? leaders[group] : partner;
  });
}
