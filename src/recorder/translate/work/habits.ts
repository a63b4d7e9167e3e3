// A _resting_ launch is one that the recorder did not measure, because it repeats earlier ones. It is taken to touch a
// buffer for certain only if every measured launch like it touched that whole buffer. A partial access may depend on
// the data, as a gather's reads do, so it stays a guess.
import type { Entry } from "../../log/reader.js";
import type { Owner } from "../memory/address-map.js";
import type { Touches } from "../memory/touches.js";
import type { Access, AccessKind } from "./accesses.js";

const LEAST_LAUNCHES = 2;
const MOST_HABITS = 100_000;

interface Habit {
  launches: number;
  /** For each buffer that the kernel is given. */
  readonly kinds: (AccessKind | undefined)[];
}

/** Two launches are alike if they have the same kernel, grid, line and counts, and buffers of the same sizes. */
function likenessOf({ fields }: Entry, touches: Touches): { key: string; owners: Owner[] } {
  const indices = new Map<Owner, number>();
  let key = `${fields.signature}`;
  for (const address of touches.addresses) {
    const owner = touches.ownerOf(address);
    if (!owner || owner.isFreed) continue;
    if (!indices.has(owner)) indices.set(owner, indices.size);
    key += ` ${indices.get(owner)} ${address - owner.start} ${owner.end - owner.start}`;
  }
  return { key, owners: [...indices.keys()] };
}

/** By name, the buffers that were touched whole, and in one way only. */
function wholeUses({ lists }: Touches): Map<string, AccessKind | undefined> {
  const uses = new Map<string, AccessKind | undefined>();
  for (const [kind, ranges] of Object.entries(lists)) {
    for (const range of ranges) {
      if (typeof range !== "string") uses.set(range.of, undefined);
      else uses.set(range, uses.has(range) && uses.get(range) !== kind ? undefined : (kind as AccessKind));
    }
  }
  return uses;
}

export class Habits {
  private readonly habits = new Map<string, Habit>();

  /** `touches` has all that was measured, and no guess yet. */
  learn(entry: Entry, touches: Touches): void {
    const { key, owners } = likenessOf(entry, touches);
    const uses = wholeUses(touches);
    const kinds = owners.map(({ name }) => uses.get(name));
    const known = this.habits.get(key);
    if (this.habits.size === MOST_HABITS) this.habits.clear();
    if (!known) return void this.habits.set(key, { launches: 1, kinds });
    known.launches++;
    kinds.forEach((kind, index) => kind !== known.kinds[index] && (known.kinds[index] = undefined));
  }

  recall(entry: Entry, touches: Touches): Access[] {
    const { key, owners } = likenessOf(entry, touches);
    const habit = this.habits.get(key);
    if (!habit || habit.launches < LEAST_LAUNCHES) return [];
    return owners.flatMap(({ start, end }, index) => {
      const kind = habit.kinds[index];
      return kind ? [{ kind, start, end }] : [];
    });
  }
}
