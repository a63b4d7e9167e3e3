import type { Addon } from "../addon/types.js";
import type { Gpu } from "../gpu.js";
import { Allocations } from "./allocations.js";
import { CaptureModes } from "./capture-modes.js";
import { Contexts } from "./contexts.js";
import { Releases } from "./releases.js";
import { Streams } from "./streams.js";

const MAIN_CONTEXT = { id: 0 };

/** The driver resources of one executor. It starts with the context and streams that a plan has before its first op. */
export class Resources {
  readonly addon: Addon;
  readonly modes: CaptureModes;
  readonly contexts: Contexts;
  readonly streams: Streams;
  readonly allocations: Allocations;
  readonly releases: Releases;

  constructor(gpu: Gpu, holdFreedBytes: number) {
    const addon = (this.addon = gpu.addon);
    this.modes = new CaptureModes(addon);
    this.contexts = new Contexts(gpu, this.modes);
    this.streams = new Streams(addon, this.contexts);
    this.allocations = new Allocations(addon);
    this.releases = new Releases(addon, this.contexts, this.modes, holdFreedBytes);
    try {
      this.contexts.create(MAIN_CONTEXT.id, 0);
      this.streams.create(0, MAIN_CONTEXT, "non-blocking");
      this.streams.create(1, MAIN_CONTEXT, "legacy");
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Waits for all work, and then releases everything. */
  close(): void {
    for (const each of [this.releases, this.allocations, this.streams, this.contexts, this.modes]) each.close();
  }
}
