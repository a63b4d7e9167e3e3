// Allocations and blocks, as they come and go.
import { PAGE_BYTES } from "../../../core/simulator/index.js";
import { AddressMap, Owner, type OwnerKind } from "./address-map.js";
import type { Plan } from "../plan.js";

/**
 * A free of `async` memory that names no stream goes on this one. It has no other work, so the free is ordered only
 * after what the host has waited for.
 */
const IDLE_STREAM = "main";

export interface Allocation {
  readonly kind: "device" | "async" | "managed" | "pinned" | "registered";
  readonly address: number;
  readonly bytes: number;
  readonly context: string;
  readonly stream?: string;
  /** The user's own code asked for it. */
  readonly isDirect: boolean;
  /** torch.compile asked for it, for its graphs. */
  readonly isGraphPool: boolean;
}

export interface BlockMade {
  readonly address: number;
  readonly bytes: number;
  readonly asked: number;
  readonly isTensor: boolean;
  readonly isInCapture: boolean;
}

export class Memory {
  readonly allocations: AddressMap;
  /** What the driver keeps for itself, such as the barrier of a cooperative launch. It is not checked. */
  readonly driversOwn: AddressMap;
  /** The log does not say where a module's variables lie. So each unowned page that is touched becomes one buffer. */
  private readonly variables: AddressMap;
  /** The allocations that end with their context. */
  private readonly bound = new Set<Owner>();

  constructor(private readonly plan: Plan) {
    this.allocations = AddressMap.create(({ name, isHeld }) => isHeld || plan.forget(name));
    this.driversOwn = this.allocations.another();
    this.variables = this.allocations.another();
  }

  allocate({ kind, address, bytes, context, stream, isDirect, isGraphPool }: Allocation): void {
    if (bytes === 0 || address === 0) return;
    // "device 1" would read as a GPU.
    const name = this.plan.newName(kind === "device" ? "buffer" : `${kind} buffer`);
    const owner = this.place(new Owner(name, kind, address, address + bytes), context);
    owner.isOneBuffer = isDirect;
    owner.isGraphPool = isGraphPool;
    // Reads of unwritten bytes are not checked in memory that the host can write unseen, or in a library's pool, which
    // the library may read unwritten on purpose.
    const unknown = owner.isHostVisible || !isDirect;
    const where = kind === "async" ? { stream } : { context };
    this.plan.add({ op: "alloc", id: owner.name, bytes, kind, ...where, unknown, mustFree: isDirect });
  }

  /** For memory that the program did not allocate by a call. */
  adopt(noun: string, kind: OwnerKind, address: number, bytes: number, context: string): Owner {
    const owner = new Owner(this.plan.newName(noun), kind, address, address + bytes);
    const planKind = kind === "managed" ? kind : "device";
    this.plan.add({ op: "alloc", id: owner.name, bytes, kind: planKind, context, foreign: true });
    return kind === "variables" ? owner : this.place(owner, context);
  }

  /** Adds an owner, and drops any that held its bytes: those ended unseen, or are graph memory, which graphs share. */
  place(owner: Owner, context?: string): Owner {
    for (let old; (old = this.allocations.liveIn(owner.start, owner.end));) this.drop(old);
    this.allocations.add(owner);
    owner.context ??= context;
    // Memory from a pool belongs to its GPU, and so outlives the context.
    if (context !== undefined && owner.kind !== "async") this.bound.add(owner);
    return owner;
  }

  noteDriversOwn(address: number, bytes: number): void {
    for (let old; (old = this.driversOwn.liveIn(address, address + bytes));) this.driversOwn.remove(old);
    this.driversOwn.add(new Owner("", "driver", address, address + bytes));
  }

  knownVariablesAt(address: number): Owner | undefined {
    return this.variables.liveIn(address);
  }

  variablesAt(address: number): Owner {
    const known = this.variables.liveIn(address);
    if (known) return known;
    const made = this.adopt("device variables", "variables", address - (address % PAGE_BYTES), PAGE_BYTES, "main");
    this.variables.add(made);
    return made;
  }

  free(address: number, stream: string | undefined, call: string): void {
    const owner = this.allocations.liveIn(address);
    if (owner?.start !== address) return;
    if (stream !== undefined && owner.kind !== "async") {
      this.plan.add({ op: "call", name: call, writes: [owner.name], stream });
    }
    if (owner.kind === "graph") owner.isDormant = true;
    else this.end(owner, this.allocations, owner.kind === "async" ? (stream ?? IDLE_STREAM) : undefined);
  }

  /** Drops the context's allocations from the map, but does not free them in the plan, so that they count as leaks. */
  endContext(ended: string): void {
    for (const owner of this.bound) if (owner.context === ended) this.drop(owner);
  }

  makeBlock({ address, bytes, asked, isTensor, isInCapture }: BlockMade): void {
    const outer = this.allocations.liveIn(address);
    const inner = outer?.blocks?.liveIn(address);
    const kind = isTensor ? "tensor" : "block";
    // PyTorch's allocator may take its memory from the user's allocator, or the other way round.
    const parent = inner && inner.kind !== kind && address < inner.end ? inner : outer;
    if (!parent || asked === 0 || parent.kind === "graph") return;
    if (isTensor && isInCapture) parent.isGraphPool = true;
    // torch.compile frees its graphs' tensors and makes them again with their contents intact. Those calls say nothing
    // about lifetimes, so they are ignored.
    if (isTensor && parent.isGraphPool && !isInCapture) return;

    const blocks = (parent.blocks ??= this.allocations.another());
    const roundedEnd = Math.max(address + asked, Math.min(address + bytes, parent.end));
    // PyTorch never hands out a byte twice, so any block that is still here was freed unseen.
    for (let old; isTensor && (old = blocks.liveIn(address, roundedEnd));) this.end(old, blocks);
    parent.hasTensors ||= isTensor;
    const block = new Owner(this.plan.newName(kind), kind, address, address + asked, roundedEnd, parent);
    block.isPrivate = isInCapture;
    block.isOneBuffer = true;
    block.site = this.plan.site;
    const unknown = parent.isHostVisible || parent.isGraphPool;
    const isMade = this.plan.add({
      op: "block",
      id: block.name,
      of: parent.name,
      offset: address - parent.start,
      bytes: asked,
      unknown: unknown || undefined,
      lenient: (!unknown && isTensor) || undefined,
      private: isInCapture || undefined,
    });
    // The plan does not know of a block's rounding, so it may accept a block that overlaps the rounding of another. The
    // map cannot hold such a block, so it is freed again at once.
    if (isMade && (isTensor || !blocks.liveIn(address, roundedEnd))) blocks.add(block);
    else if (isMade) this.plan.add({ op: "free", id: block.name });
  }

  freeBlock(address: number, isTensor: boolean): void {
    const kind = isTensor ? "tensor" : "block";
    let block = this.allocations.innermostAt(address);
    while (block && block.kind !== kind) block = block.parent;
    if (block?.start === address) return this.end(block, block.parent!.blocks!);
    const freed = isTensor ? undefined : this.allocations.freedAt(address);
    if (freed?.kind === kind && freed.start === address) this.plan.add({ op: "free", id: freed.name });
  }

  private end(owner: Owner, map: AddressMap, stream?: string): void {
    for (let block; (block = owner.blocks?.liveIn(owner.start, owner.roundedEnd));) this.end(block, owner.blocks!);
    this.plan.add({ op: "free", id: owner.name, stream, held: owner.isHeld || undefined });
    map.free(owner);
    this.bound.delete(owner);
  }

  private drop(owner: Owner): void {
    this.allocations.remove(owner);
    this.bound.delete(owner);
  }
}
