import type { Context, SimulatedGpu } from "../../core/simulator/index.js";
import { UnsupportedError } from "../../core/support/index.js";
import type { Addon, NativeStream } from "../addon/types.js";
import { type Gpu, type GpuContext, ignoringDriverErrors, releaseForGood } from "../gpu.js";
import type { CaptureModes } from "./capture-modes.js";

/** Large enough for the driver to give it pages of its own. */
const WAITING_BYTES = 2 * 2 ** 20;

export interface OpenContext extends GpuContext {
  readonly gpu: Gpu;
  /** The context's legacy stream. It also identifies the context when allocating. */
  readonly legacy: NativeStream;
}

/** The contexts of one executor, on all its GPUs, and their access to one another's memory. */
export class Contexts {
  private readonly addon: Addon;
  private readonly contexts = new Map<number, OpenContext>();
  /** For each access that the driver has granted: the plan's grants that rely on it, and a function that ends it. */
  private readonly accesses = new Map<string, { readonly holders: Set<string>; readonly end: () => void }>();

  constructor(
    private readonly first: Gpu,
    private readonly modes: CaptureModes,
  ) {
    this.addon = first.addon;
  }

  get count(): number {
    return this.contexts.size;
  }

  of({ id }: Pick<Context, "id">): OpenContext {
    return this.contexts.get(id)!;
  }

  primaryOf({ ordinal }: SimulatedGpu): GpuContext {
    return this.first.sibling(ordinal).context(0);
  }

  /** The first on each GPU is its primary context. */
  create(id: number, gpuIndex: number): OpenContext {
    const gpu = this.first.sibling(gpuIndex);
    const context = gpu.context([...this.contexts.values()].filter((other) => other.gpu === gpu).length);
    this.contexts.set(id, { ...context, gpu, legacy: this.addon.openStream(context.native, "legacy") });
    return this.of({ id });
  }

  setPeerAccess(user: Context, owner: Context, toPool: boolean, enabled: boolean): void {
    const [from, to] = [this.of(user).native, this.of(owner).native];
    const holder = `${user.id} ${owner.id}`;
    // Pool access is granted between whole GPUs, not contexts.
    const key = toPool ? `pool ${user.gpu.ordinal} ${owner.gpu.ordinal}` : holder;
    const set = (on: boolean): void => this.addon[toPool ? "setPoolAccess" : "setPeerAccess"](from, to, on);
    const access = this.accesses.get(key);
    if (enabled && access) access.holders.add(holder);
    else if (enabled) {
      if (!this.addon.canAccessPeer(from, to))
        throw new UnsupportedError("This asks for peer access, which these two GPUs do not support.");
      set(true);
      this.accesses.set(key, { holders: new Set([holder]), end: () => set(false) });
    } else if (access?.holders.delete(holder) && access.holders.size === 0) {
      this.waitForAll();
      access.end();
      this.accesses.delete(key);
    }
  }

  waitForAll(): void {
    for (const [id, { native, legacy }] of this.contexts) {
      if (![...this.modes.open].some(({ origin }) => origin.context.id === id)) this.addon.syncContext(native);
      // A context sync would invalidate the capture. Freeing memory waits for the same work, and does not.
      else this.modes.unjudged(() => releaseForGood(this.addon, this.addon.allocate(legacy, "device", WAITING_BYTES)));
    }
  }

  trimGraphMemory(): void {
    for (const { native } of this.contexts.values()) this.addon.trimGraphMemory(native);
  }

  /** The contexts stay open for the next plan, so their access must end here. */
  close(): void {
    for (const { end } of this.accesses.values()) if (!ignoringDriverErrors(end)) ignoringDriverErrors(end);
    for (const { legacy } of this.contexts.values()) releaseForGood(this.addon, legacy);
    this.accesses.clear();
    this.contexts.clear();
  }
}
