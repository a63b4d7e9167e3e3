import { quote } from "../support/index.js";
import { Pages } from "./memory/address-space.js";
import { Arena, type Block, GraphBlock, type Span } from "./memory/blocks.js";
import { Names, SKIPPED } from "./names.js";
import type { Step } from "./step.js";

/** At this length the log of frees is indexed even without a look-up, which drops older entries of reused names. */
const LONGEST_LOG = 2 ** 22;

/** What is left under a block's name once it is freed. */
export class FreedBlock {
  constructor(
    readonly name: string,
    readonly created: Step,
    readonly freed: Step,
  ) {}
}

/** A whole step, or only its line if the op has nothing else worth showing. */
type Logged = Step | number;

/** What a buffer name stands for. */
export type Binding = Span | FreedBlock;

/**
 * The names of buffers. Only a faulty op asks for a freed one, so frees go to a plain log that is indexed on demand.
 * The table that every op uses then stays as small as the set of live names.
 */
export class BufferNames extends Names<Binding> {
  private readonly freed = new Names<{ created: Logged; freed: Logged }>("freed buffer");
  private loggedNames: string[] = [];
  /** Two for each name: the op that made it, and the one that freed it. */
  private loggedOps: Logged[] = [];

  /** With `keepsOps`, the log keeps whole ops even if they have no `site`. */
  constructor(private readonly keepsOps = false) {
    super("buffer");
  }

  retire(block: Block, free: Step): void {
    // Arenas, pages and address ranges stay in the table, so that later ops can still tell what they were.
    if (block instanceof Arena || block instanceof Pages || block.contents === block.memory.space) return;
    const { name } = block;
    this.delete(name);
    this.loggedOps.push(this.logged(block.created), this.logged(free));
    if (this.loggedNames.push(name) >= LONGEST_LOG) this.indexLog();
  }

  /** Drops all trace of a freed buffer's name. Does nothing for a live buffer. */
  forget(name: string): void {
    const block = (this.previous(name) as Span | undefined)?.block;
    if (block && !block.freed && !(block instanceof GraphBlock && block.isDormant)) return;
    this.delete(name);
    this.indexLog();
    this.freed.delete(name);
  }

  override find(name: string): Binding | typeof SKIPPED | undefined {
    return super.find(name) ?? this.findFreed(name);
  }

  private logged(step: Step): Logged {
    return step.op.site === undefined && !this.keepsOps ? step.line : step;
  }

  private findFreed(name: string): FreedBlock | undefined {
    this.indexLog();
    const life = this.freed.previous(name);
    if (life === undefined) return undefined;
    const { created, freed } = life;
    const made = { op: { op: "alloc", id: name, bytes: 0 }, text: `the making of ${quote(name)}` } as const;
    return new FreedBlock(
      name,
      typeof created === "number" ? { ...made, line: created } : created,
      typeof freed === "number" ? { op: { op: "free", id: name }, line: freed } : freed,
    );
  }

  private indexLog(): void {
    if (this.loggedNames.length === 0) return;
    const ops = this.loggedOps;
    this.loggedNames.forEach((name, at) => this.freed.set(name, { created: ops[2 * at], freed: ops[2 * at + 1] }));
    this.loggedNames = [];
    this.loggedOps = [];
  }
}

/**
 * The name table of a Device, which holds its buffers as objects and puts those of each op in `held`. Only live blocks
 * are stored, so memory stays bounded although a Device never reuses a name.
 */
export class HeldBuffers extends BufferNames {
  held: readonly Span[] = [];
  /** An op names its buffers in the order in which they are held, so a search starts where the last one ended. */
  private lastFound = 0;

  override set(name: string, value: Binding | typeof SKIPPED): void {
    if (value === SKIPPED) this.delete(name);
    else if (!(value as Span).isView) super.set(name, value);
  }

  override retire({ name }: Block): void {
    this.delete(name);
  }

  override find(name: string): Binding | undefined {
    const { held } = this;
    if (held.length === 1) return held[0].name === name ? held[0] : undefined;
    for (let tried = 0; tried < held.length; tried++) {
      const index = (this.lastFound + tried) % held.length;
      if (held[index].name === name) return held[(this.lastFound = index)];
    }
    return undefined;
  }
}
