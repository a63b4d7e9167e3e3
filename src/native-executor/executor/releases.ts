import type { Addon, NativeGraph, NativeMemory } from "../addon/types.js";
import { ignoringDriverErrors, releaseForGood } from "../gpu.js";
import type { CaptureModes } from "./capture-modes.js";
import type { Contexts } from "./contexts.js";

const MAX_HELD = 1024;
const MAX_STAGED_BYTES = 256 * 2 ** 20;

/** Holds what the plan has freed, and releases it only when no work can be using it and no capture is open. */
export class Releases {
  private readonly held: (NativeMemory | NativeGraph)[] = [];
  private heldBytes = 0;
  private stagedBytes = 0;

  constructor(
    private readonly addon: Addon,
    private readonly contexts: Contexts,
    private readonly modes: CaptureModes,
    private readonly maxHeldBytes: number,
  ) {}

  hasRoomFor(bytes: number): boolean {
    return this.heldBytes + bytes <= this.maxHeldBytes && this.held.length < MAX_HELD;
  }

  hold(handle: NativeMemory | NativeGraph, bytes = 0): void {
    this.held.push(handle);
    this.heldBytes += bytes;
  }

  /** Holds the source of a staged upload. Such memory has its own limit, since staging exists to avoid waiting. */
  holdStaged(memory: NativeMemory, bytes: number): void {
    this.held.push(memory);
    this.stagedBytes += bytes;
  }

  keepWithinBounds(): void {
    const isOver = !this.hasRoomFor(0) || this.stagedBytes > MAX_STAGED_BYTES;
    if (isOver && !this.modes.isCapturing) this.waitAndReleaseAll();
  }

  /** Must not be called during a capture. */
  waitAndReleaseAll(): void {
    this.contexts.waitForAll();
    for (const { held } = this; held.length > 0; held.pop()) this.addon.release(held.at(-1)!);
    this.heldBytes = this.stagedBytes = 0;
  }

  close(): void {
    // Retry the wait, so that one failure does not release memory that running work still uses.
    const wait = (): boolean => ignoringDriverErrors(() => this.contexts.waitForAll());
    if (!wait()) wait();
    for (const each of this.held.splice(0)) releaseForGood(this.addon, each);
  }
}
