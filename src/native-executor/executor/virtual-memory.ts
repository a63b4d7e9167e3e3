import { type Command, type Mapping, type Memory, PAGE_BYTES, type SimulatedGpu } from "../../core/simulator/index.js";
import type { Access, NativeMemory, NativePages } from "../addon/types.js";
import { releaseForGood } from "../gpu.js";
import { makingRoom } from "./lifetimes.js";
import type { Resources } from "./resources.js";

/**
 * The pages of one executor, and their mappings. The driver's calls for them never wait, and a kernel that loses its
 * pages ruins the context. So after a race, the executor waits before it unmaps or grants.
 */
export class VirtualMemory {
  private readonly pages = new Map<Memory, NativePages>();

  constructor(private readonly resources: Resources) {}

  reserve(memory: Memory): void {
    const { addon, allocations, contexts } = this.resources;
    const { gpu, native } = contexts.of(memory.context);
    gpu.require("virtualMemory", "virtual memory");
    allocations.adopt(memory, addon.reserveAddresses(native, memory.bytes, PAGE_BYTES));
  }

  createPages(memory: Memory): void {
    const { gpu, native } = this.resources.contexts.of(memory.context);
    gpu.require("virtualMemory", "virtual memory");
    makingRoom(
      this.resources,
      () => void this.pages.set(memory, this.resources.addon.createPages(native, memory.bytes)),
    );
  }

  map(mapping: Mapping): void {
    const [addresses, offset] = this.rangeOf([mapping]);
    this.resources.addon.mapPages(addresses, offset, this.pages.get(mapping.pages.memory)!);
  }

  grant({ op: { access = "read-write" }, subject: { mappings, gpu }, raced }: Command<"grant">): void {
    if (raced) this.resources.contexts.waitForAll();
    this.setAccess(mappings, gpu, access);
  }

  unmap({ subject: mappings, raced }: Command<"unmap">): void {
    if (raced) this.resources.contexts.waitForAll();
    this.resources.addon.unmapPages(...this.rangeOf(mappings));
  }

  setAccess(mappings: readonly Mapping[], gpu: SimulatedGpu, access: Access): void {
    const { addon, contexts } = this.resources;
    addon.setAccess(...this.rangeOf(mappings), contexts.primaryOf(gpu).native, access);
  }

  releasePages(memory: Memory): void {
    this.resources.addon.release(this.pages.get(memory)!);
    this.pages.delete(memory);
  }

  close(): void {
    for (const native of this.pages.values()) releaseForGood(this.resources.addon, native);
    this.pages.clear();
  }

  private rangeOf(mappings: readonly Mapping[]): [addresses: NativeMemory, offset: number, bytes: number] {
    const [{ addresses, start }] = mappings;
    return [this.resources.allocations.of(addresses.memory).native, start, mappings.at(-1)!.end - start];
  }
}
