// Reserved addresses, and the pages that are mapped into them.
import { PAGE_BYTES } from "../../../core/simulator/index.js";
import { type AddressMap, Owner } from "./address-map.js";
import type { Allocation, Memory } from "./memory.js";
import type { Contexts } from "../order/contexts.js";
import type { Plan } from "../plan.js";

interface Pages {
  readonly name: string;
  readonly bytes: number;
  /** The pages are freed once both counts are 0. */
  handles: number;
  mappings: number;
}

const isWholePages = (bytes: number): boolean => bytes % PAGE_BYTES === 0;

export class VirtualMemory {
  /** Each has the addresses that it lies in as its parent. */
  private readonly mappings: AddressMap;
  private readonly mapped = new Map<Owner, { readonly handle: number; readonly pages: Pages }>();
  private readonly pages = new Map<number, Pages>();

  constructor(
    private readonly plan: Plan,
    private readonly memory: Memory,
    private readonly contexts: Contexts,
  ) {
    this.mappings = memory.allocations.another();
  }

  reserve(
    address: number,
    bytes: number,
    { isDirect, isGraphPool }: Pick<Allocation, "isDirect" | "isGraphPool">,
  ): void {
    const owner = this.memory.place(new Owner(this.plan.newName("addresses"), "addresses", address, address + bytes));
    owner.isOneBuffer = isDirect;
    owner.isGraphPool = isGraphPool;
    this.plan.add({ op: "addresses", id: owner.name, bytes: Math.ceil(bytes / PAGE_BYTES) * PAGE_BYTES });
  }

  create(handle: number, bytes: number, context: string, isDirect: boolean): Pages | undefined {
    if (!isWholePages(bytes)) return undefined;
    const pages = { name: this.plan.newName("pages"), bytes, handles: 1, mappings: 0 };
    this.pages.set(handle, pages);
    this.plan.add({ op: "pages", id: pages.name, bytes, context, unknown: !isDirect });
    return pages;
  }

  retain(handle: number): void {
    const pages = this.pages.get(handle);
    if (pages) pages.handles++;
  }

  release(handle: number): void {
    const pages = this.pages.get(handle);
    if (!pages?.handles) return;
    pages.handles--;
    this.endIfUnused(handle, pages);
  }

  /** Grants access to every GPU. Real grants need no check, since a kernel that lacked one would crash visibly. */
  map(address: number, bytes: number, handle: number, context: string): void {
    // Another thread may have unmapped these addresses, and not yet logged it.
    this.unmap(address, bytes);
    const range = this.memory.allocations.liveIn(address);
    const known = this.pages.get(handle);
    const fits = range?.kind === "addresses" && address + bytes <= range.end && isWholePages(address - range.start);
    // A handle that was never created here has been imported.
    const pages = fits && (known?.bytes === bytes ? known : this.create(handle, bytes, context, false));
    if (!pages) return this.giveUpOn(range, context);
    pages.mappings++;
    const mapping = new Owner(pages.name, "device", address, address + bytes, address + bytes, range);
    this.mappings.add(mapping);
    this.mapped.set(mapping, { handle, pages });
    this.plan.add({ op: "map", pages: pages.name, to: range.name, offset: address - range.start });
    for (const { name } of this.contexts.all) this.grant(mapping, name);
  }

  unmap(address: number, bytes: number): void {
    for (let mapping; (mapping = this.mappings.liveIn(address, address + bytes));) {
      const { handle, pages } = this.mapped.get(mapping)!;
      this.plan.add({ op: "unmap", from: mapping.parent!.name, ...extentOf(mapping) });
      this.mappings.remove(mapping);
      this.mapped.delete(mapping);
      pages.mappings--;
      this.endIfUnused(handle, pages);
    }
  }

  grantAllTo(context: string): void {
    for (const mapping of this.mapped.keys()) this.grant(mapping, context);
  }

  /** The end of the unbroken run of mappings that begins at `start`, or `end` if that is lower. */
  mappedEnd(start: number, end: number): number {
    let at = start;
    for (let mapping; at < end && (mapping = this.mappings.liveIn(at));) at = mapping.end;
    return Math.min(at, end);
  }

  isAnyMapped(address: number, bytes: number): boolean {
    return this.mappings.liveIn(address, address + bytes) !== undefined;
  }

  private endIfUnused(handle: number, pages: Pages): void {
    if (pages.handles + pages.mappings > 0) return;
    this.plan.add({ op: "free", id: pages.name });
    this.plan.forget(pages.name);
    if (this.pages.get(handle) === pages) this.pages.delete(handle);
  }

  private grant(mapping: Owner, context: string): void {
    this.plan.add({ op: "grant", to: mapping.parent!.name, ...extentOf(mapping), context });
  }

  /** From here on the addresses count as plain memory. */
  private giveUpOn(range: Owner | undefined, context: string): void {
    this.plan.sayOnce({
      kind: "unmodelled-call",
      name: "cuMemMap",
      message:
        "a mapping is not of whole 2 MiB pages in one reserved range, so races through two addresses are not seen",
      fix: "Check by hand that no two streams use these pages under different addresses.",
    });
    if (range?.kind === "addresses")
      this.memory.adopt("mapped", "imported", range.start, range.end - range.start, context);
  }
}

const extentOf = ({ start, end, parent }: Owner): { offset: number; bytes: number } => ({
  offset: start - parent!.start,
  bytes: end - start,
});
