// Without a GPU, a kernel that is given the start of a buffer is assumed to touch all of it. But if any kernel is given
// a pointer into the middle, the buffer is used in parts, and the first part ends at that pointer: the _cut_. That
// kernel may come later, so the whole log is read ahead.
import { entryOf } from "../../../core/support/index.js";
import { type Entry, LogReader } from "../../log/reader.js";
import { AddressMap, Owner } from "../memory/address-map.js";
import { GROUP_NUMBERS, isCertainKind } from "./accesses.js";
import { Footprints } from "./footprints.js";

/** The cut in one life of a buffer. `born` and `ended` are positions in the log. */
interface Cut {
  readonly born: number;
  ended: number;
  /** The lowest address inside it that a kernel was given. */
  address: number;
}

/** A buffer, as far as this pass knows it. */
class Life extends Owner {
  cut: Cut | undefined;

  constructor(
    start: number,
    bytes: number,
    readonly born: number,
  ) {
    super("", "device", start, start + bytes);
  }
}

const keyOf = ({ start, end }: Owner): string => `${start} ${end}`;
const ALLOCATING = /^(alloc-|register$|reserve$)/;

class Reading {
  /** By a buffer's addresses, in the order of its lives. */
  readonly cuts = new Map<string, Cut[]>();
  readonly allocations = AddressMap.create(() => {});
  private readonly blocks = this.allocations.another();
  private position = 0;

  constructor(private readonly footprints: Footprints) {}

  /**
   * A life lasts until another takes its bytes. A block's also ends at its free, and its bytes return to its
   * allocation.
   */
  note({ action, fields }: Entry): void {
    this.position++;
    const { address, bytes } = fields;
    if (fields.status) return;
    if (fields.footprint) this.noteLaunch(this.footprints.ofLaunch(fields.footprint)?.tail ?? []);
    else if (action === "block-freed") this.endAll(this.blocks, address, 1);
    else if (action === "block-made") this.begin(this.blocks, address, fields.asked);
    else if (bytes && ALLOCATING.test(action)) {
      this.endAll(this.blocks, address, bytes);
      // Each instantiation lists a graph's memory again.
      const old = fields.node ? this.allocations.liveIn(address) : undefined;
      if (old?.start !== address || old.end !== address + bytes) this.begin(this.allocations, address, bytes);
    }
  }

  private begin(map: AddressMap, start: number, bytes: number): void {
    this.endAll(map, start, bytes);
    if (bytes > 0) map.add(new Life(start, bytes, this.position));
  }

  private endAll(map: AddressMap, start: number, bytes: number): void {
    for (let life; bytes > 0 && (life = map.liveIn(start, start + bytes) as Life | undefined); map.remove(life)) {
      if (life.cut) life.cut.ended = this.position;
    }
  }

  private noteLaunch(groups: readonly number[]): void {
    for (let at = 0; at < groups.length; at += GROUP_NUMBERS) {
      const address = groups[at + 2];
      if (!isCertainKind(groups[at + 1])) continue;
      const life = (this.blocks.liveIn(address) ?? this.allocations.liveIn(address)) as Life | undefined;
      if (!life || life.start === address) continue;
      if (life.cut) life.cut.address = Math.min(life.cut.address, address);
      else entryOf(this.cuts, keyOf(life), () => []).push((life.cut = { born: life.born, ended: Infinity, address }));
    }
  }
}

export class Cuts {
  /** How many entries of the log of calls have been read. */
  position = 0;

  constructor(private readonly cuts: ReadonlyMap<string, Cut[]> = new Map()) {}

  /** `stem` is the path of the process's logs, without their endings. */
  static read(stem: string): Cuts {
    const calls = new LogReader(`${stem}.calls`);
    const footprints = new Footprints(`${stem}.touches`);
    const reading = new Reading(footprints);
    try {
      for (let entry; (entry = calls.next());) reading.note(entry);
    } finally {
      calls.close();
      footprints.close();
      reading.allocations.dispose();
    }
    for (const lives of reading.cuts.values()) lives.reverse();
    return new Cuts(reading.cuts);
  }

  /** Where the first part of this buffer ends. */
  firstPartEnd(owner: Owner): number {
    const lives = this.cuts.size > 0 ? this.cuts.get(keyOf(owner)) : undefined;
    while (lives?.length && lives.at(-1)!.ended < this.position) lives.pop();
    const cut = lives?.at(-1);
    return cut && cut.born <= this.position ? cut.address : owner.end;
  }
}
