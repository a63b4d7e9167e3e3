// What kernels and callbacks touched. It is logged when they end, so this reads ahead of the calls.
import { type Entry, LogReader } from "../../log/reader.js";

/** The size of a stretch of the log, counted in the numbers that it holds. At most two stretches are read ahead. */
const STRETCH = 2 ** 19;
/** What an entry weighs with no tail. */
const NUMBERS_OF_ENTRY = 16;

/** Reads the launches' footprints. Their ids rise, except where launches ended out of order. */
class LaunchReader {
  /** The highest id from over a stretch ago. A footprint with a lower one that is still to come is _late_. */
  passed = 0;
  readonly log: LogReader;
  private highest = 0;
  private highestOfLastStretch = 0;
  private numbers = 0;

  constructor(path: string) {
    this.log = new LogReader(path);
  }

  next(): Entry | undefined {
    let entry = this.log.next();
    while (entry && entry.action !== "footprint") entry = this.log.next();
    if (!entry) return undefined;
    if (this.numbers >= STRETCH) {
      [this.passed, this.highestOfLastStretch, this.numbers] = [this.highestOfLastStretch, this.highest, 0];
    }
    this.numbers += NUMBERS_OF_ENTRY + entry.tail.length;
    this.highest = Math.max(this.highest, entry.fields.id);
    return entry;
  }
}

function lateFootprints(path: string): Map<number, Entry> {
  const reader = new LaunchReader(path);
  const late = new Map<number, Entry>();
  try {
    for (let entry; (entry = reader.next());) if (entry.fields.id < reader.passed) late.set(entry.fields.id, entry);
    return late;
  } finally {
    reader.log.close();
  }
}

function taken(entries: Map<number, Entry>, id: number): Entry | undefined {
  const found = entries.get(id);
  entries.delete(id);
  return found;
}

export class Footprints {
  private readonly launches: LaunchReader;
  private readonly launchesAhead = new Map<number, Entry>();
  /**
   * The late footprints, found in a separate pass. Reading ahead for a kernel that ends late, or never, would keep
   * every footprint on the way in memory.
   */
  private late: Map<number, Entry> | undefined;
  private callbacks: LogReader | undefined;
  private readonly callbacksAhead = new Map<number, Entry>();

  constructor(private readonly path: string) {
    this.launches = new LaunchReader(path);
  }

  get cutShortBy(): string | undefined {
    return this.launches.log.cutShortBy;
  }

  /** Undefined if it was not measured, or never ended. */
  ofLaunch(id: number): Entry | undefined {
    if (!id) return undefined;
    const { launches, launchesAhead } = this;
    if (launchesAhead.has(id)) return taken(launchesAhead, id);
    for (let entry; launches.passed <= id && (entry = launches.next());) {
      if (entry.fields.id === id) return entry;
      if (entry.fields.id >= launches.passed) launchesAhead.set(entry.fields.id, entry);
    }
    return id < launches.passed ? taken((this.late ??= lateFootprints(this.path)), id) : undefined;
  }

  ofCallback(run: number): Entry | undefined {
    const log = (this.callbacks ??= new LogReader(this.path));
    for (let entry; !this.callbacksAhead.has(run) && (entry = log.next());) {
      if (entry.action === "callback") this.callbacksAhead.set(entry.fields.id, entry);
    }
    return taken(this.callbacksAhead, run);
  }

  close(): void {
    this.launches.log.close();
    this.callbacks?.close();
  }
}
