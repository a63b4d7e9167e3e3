// Contents and access history, kept apart from the addresses through which they are seen.
import type { DigestMemory } from "../contents/digest.js";
import type { Rope, Source } from "../contents/rope.js";
import { undefinedBytes } from "../contents/sources.js";
import { History } from "../ordering/history.js";
import type { Step } from "../step.js";

/** One physical allocation. All that maps it shares its history. */
export class Physical {
  /** Deferred effects of graph launches, which are applied before any use of this memory. See graphs/launches.ts. */
  arrears: (() => void) | undefined = undefined;
  private accesses: History | undefined = undefined;

  get history(): History {
    this.settle();
    return (this.accesses ??= new History());
  }

  settle(): void {
    this.arrears?.();
  }

  /** Drops the history of freed memory, since a view or a graph may keep this object alive. */
  forget(): void {
    this.settle();
    this.accesses = undefined;
  }
}

/** What a block's bytes hold. Offsets count from its start. */
export interface Contents {
  readonly lastWriteLine: number;
  digests: DigestMemory | undefined;
  load(offset: number, bytes: number): Rope;
  store(offset: number, part: Rope, step: Step): void;
  /** Drops the bytes of a freed block, since a view or a graph may keep the block alive. */
  drop(): void;
}

/** Contents that hold their own bytes. Each lease has its own, which is faster than slicing one rope per arena. */
export class StoredContents implements Contents {
  /** Undefined until needed: most memory is written whole before it is read, so its initial rope is seldom built. */
  private rope: Rope | undefined = undefined;
  private writtenOnLine = 0;
  digests: DigestMemory | undefined = undefined;

  constructor(
    private readonly physical: Physical,
    private readonly origin: Source & { readonly bytes: number },
  ) {}

  get lastWriteLine(): number {
    this.physical.settle();
    return this.writtenOnLine;
  }

  load(offset: number, bytes: number): Rope {
    this.physical.settle();
    return this.all().slice(offset, bytes);
  }

  store(offset: number, part: Rope, { line }: Step): void {
    this.physical.settle();
    this.rope = part.bytes === this.origin.bytes ? part : this.all().replace(offset, part);
    this.writtenOnLine = line;
  }

  drop(): void {
    this.rope = this.digests = undefined;
  }

  private all(): Rope {
    return (this.rope ??= undefinedBytes(this.origin.bytes, this.origin));
  }
}
