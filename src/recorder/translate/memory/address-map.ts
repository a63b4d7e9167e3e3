// Who holds each address now, and who held it last.
import { Owners } from "../../../core/registry/owners.js";
import { PAGE_BYTES } from "../../../core/simulator/index.js";

export type OwnerKind =
  | ("device" | "async" | "managed" | "pinned" | "registered" | "addresses")
  | ("imported" | "graph" | "variables" | "driver")
  | ("tensor" | "block");

/** An allocation, or a block in one. */
export class Owner {
  /** It is live in a map. */
  isListed = false;
  isFreed = false;
  /** A graph's node has its address, so the plan must remember its name after it is freed. */
  isHeld = false;
  /** It is a block that was made in a capture. */
  isPrivate = false;
  /** It is PyTorch's memory for graphs, whose launches use it whether or not there are tensors. */
  isGraphPool = false;
  /** It is a block, or the user's own code allocated it. So it is taken for one buffer, not for a library's pool. */
  isOneBuffer = false;
  /** It is a graph's own memory, and no launch has left it allocated. */
  isDormant = false;
  hasTensors = false;
  /** For a tensor, the user's line that led to its making. */
  site: string | undefined;
  /** Something has written it, or may have. */
  isWritten = false;
  /** The map of its blocks, once it has had one. */
  blocks: AddressMap | undefined;
  /** The name of the context that it was allocated in. Reserved addresses have none. */
  context: string | undefined;
  readonly isHostVisible: boolean;

  constructor(
    readonly name: string,
    readonly kind: OwnerKind,
    readonly start: number,
    /** Where the bytes that were asked for end. */
    readonly end: number,
    /** Where its allocator's rounding ends. */
    readonly roundedEnd = end,
    readonly parent?: Owner,
  ) {
    this.context = parent?.context;
    this.isHostVisible = parent?.isHostVisible ?? (kind === "managed" || kind === "pinned" || kind === "registered");
  }

  /** Whether a graph that uses it runs over freed memory. */
  get isGone(): boolean {
    return this.isFreed && (!this.isPrivate || this.parent!.isGone);
  }

  hold(): void {
    this.isHeld = true;
    this.parent?.hold();
  }
}

/** Small buffers share a page, and start at multiples of this. */
const STEP_BYTES = 512;

/** A multiplicative hash. Its top bits depend on all the others, so evenly spaced buffers spread over the slots. */
const slotOf = (address: number, unit: number): number => Math.imul(address / unit, 0x9e3779b1) >>> 24;

const holds = (owner: Owner | undefined, address: number): boolean =>
  owner !== undefined && owner.isListed && owner.start <= address && address < owner.roundedEnd;

/** Maps share one registry. Each map has two address spaces in it: one for live owners, and one for freed ones. */
interface Shared {
  readonly registry: Owners<Owner>;
  readonly onForgotten: (owner: Owner) => void;
  spaces: bigint;
}

export class AddressMap {
  private readonly live: bigint;
  private readonly freed: bigint;
  /** Caches of the live owner last found in each page and each `STEP_BYTES`. Most look-ups then skip the registry. */
  private readonly byPage: (Owner | undefined)[] = [];
  private readonly byStep: (Owner | undefined)[] = [];

  private constructor(private readonly shared: Shared) {
    this.live = ++shared.spaces;
    this.freed = ++shared.spaces;
  }

  /** `onForgotten` is called for each freed owner once another owner takes its bytes. */
  static create(onForgotten: (owner: Owner) => void): AddressMap {
    return new AddressMap({ registry: new Owners(), onForgotten, spaces: 0n });
  }

  another(): AddressMap {
    return new AddressMap(this.shared);
  }

  /** The live owner with the lowest address that holds any of these bytes. */
  liveIn(start: number, end = start + 1): Owner | undefined {
    if (start >= end) return undefined;
    const page = slotOf(start, PAGE_BYTES);
    if (holds(this.byPage[page], start)) return this.byPage[page];
    const step = slotOf(start, STEP_BYTES);
    if (holds(this.byStep[step], start)) return this.byStep[step];
    const found = this.shared.registry.find(this.live, BigInt(start), end - start);
    if (found) this.byPage[page] = this.byStep[step] = found;
    return found;
  }

  freedIn(start: number, end = start + 1): Owner | undefined {
    return this.shared.registry.find(this.freed, BigInt(start), end - start);
  }

  /** The block that holds this byte, or else the allocation. */
  innermostAt(address: number): Owner | undefined {
    const owner = this.liveIn(address);
    return owner?.blocks?.innermostAt(address) ?? owner;
  }

  /** The freed block or allocation whose byte nothing has taken since. */
  freedAt(address: number): Owner | undefined {
    const owner = this.liveIn(address);
    return owner ? owner.blocks?.freedAt(address) : this.freedIn(address);
  }

  /** No live owner may hold its bytes. */
  add(owner: Owner): void {
    this.forgetFreed(owner.start, owner.roundedEnd);
    this.shared.registry.add(owner, this.live, BigInt(owner.start), owner.roundedEnd - owner.start);
    owner.isListed = true;
    this.byStep[slotOf(owner.start, STEP_BYTES)] = owner;
  }

  remove(owner: Owner): void {
    owner.isListed = false;
    this.shared.registry.remove(owner);
  }

  /** Its blocks must have been freed. */
  free(owner: Owner): void {
    owner.isFreed = true;
    owner.blocks?.forgetFreed(owner.start, owner.roundedEnd);
    this.remove(owner);
    this.shared.registry.add(owner, this.freed, BigInt(owner.start), owner.roundedEnd - owner.start);
  }

  /** It ends all the maps that share its registry. */
  dispose(): void {
    this.shared.registry.dispose();
  }

  private forgetFreed(start: number, end: number): void {
    for (let owner; (owner = this.freedIn(start, end));) {
      this.remove(owner);
      this.shared.onForgotten(owner);
    }
  }
}
