// The site of every op, at a fraction of what the text of a stack trace costs.
import { entryOf } from "../../core/support/index.js";
import { callerSite, libraryFolderOf, MOST_FRAMES, siteOfFrame } from "./site.js";
import { type RawFrame, rawFrames, traced } from "./stack.js";
import { framesIn } from "./stack-text.js";

/** After each round of this many traces, the depth shrinks to the most that the round needed. */
const TRACES_IN_ROUND = 64;

/** Each frame costs time, so a trace takes only as many as ops of its kind have lately needed. */
class Depth {
  frames = MOST_FRAMES;
  private needed = 0;
  private traces = TRACES_IN_ROUND - 1;

  note(needed: number): void {
    this.needed = Math.max(this.needed, needed);
    this.frames = Math.max(this.frames, needed);
    if (++this.traces === TRACES_IN_ROUND) [this.frames, this.needed, this.traces] = [this.needed, 0, 0];
  }
}

const fileOf = (frame: RawFrame): string => frame.getScriptNameOrSourceURL() ?? "";

/** A frame's site by its raw position, or null if it is not the program's. */
type Known = Map<number, string | null>;

/** Source maps apply only to a trace's text, which is slow to make, so each raw position's site is cached. */
export class SiteCache {
  private readonly depths = new Map<string, Depth>();
  /** Null for a file that holds only memtwin. */
  private readonly files = new Map<string, Known | null>();
  private readonly texts = new Map<string, string | undefined>();
  private readonly hasRawFrames: boolean;
  private readonly rawFolder: string | undefined;

  constructor() {
    const own = "captureStackTrace" in Error ? rawFrames(1)[0] : undefined;
    this.hasRawFrames = typeof own?.getPosition === "function";
    this.rawFolder = this.hasRawFrames ? libraryFolderOf(fileOf(own!)) : undefined;
  }

  /** Finds the caller's site. Calls of one `kind` tend to lie equally deep in the library, so they share a `Depth`. */
  find(kind: string): string | undefined {
    if (!this.hasRawFrames) return this.fromText();
    const depth = this.depthOf(kind);
    const frames = rawFrames(depth.frames, this.find);
    const site = this.siteAmong(frames, depth);
    if (site !== undefined || frames.length < depth.frames) return site;
    return this.siteAmong(rawFrames(MOST_FRAMES, this.find), depth);
  }

  private fromText(): string | undefined {
    return callerSite((frame) => entryOf(this.texts, frame, () => siteOfFrame(frame)));
  }

  private depthOf(kind: string): Depth {
    return entryOf(this.depths, kind, () => new Depth());
  }

  private siteAmong(frames: readonly RawFrame[], depth: Depth): string | undefined {
    let texts: string[] | undefined;
    for (let index = 0; index < frames.length; index++) {
      const known = this.knownIn(fileOf(frames[index]));
      if (!known) continue;
      const position = frames[index].getPosition();
      if (!known.has(position)) {
        // The text also has the frames of `traced`, of this method and of `find`.
        texts ??= framesIn(traced(frames.length + 2).stack).slice(3);
        // Some hooks drop frames from the text, and the two then cannot be paired.
        if (texts.length !== frames.length) return this.fromText();
        known.set(position, siteOfFrame(texts[index]) ?? null);
      }
      const site = known.get(position);
      if (site) return (depth.note(index + 1), site);
    }
    return undefined;
  }

  private knownIn(file: string): Known | null {
    let known = this.files.get(file);
    if (known !== undefined) return known;
    const isOwn = file === "" || (this.rawFolder !== undefined && file.startsWith(this.rawFolder));
    this.files.set(file, (known = isOwn ? null : new Map()));
    return known;
  }
}
