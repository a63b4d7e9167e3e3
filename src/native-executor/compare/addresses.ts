import { Owners } from "../../core/registry/owners.js";
import type { Block, Command, Memory } from "../../core/simulator/index.js";
import { formatAddress } from "../../core/support/hex.js";
import { quote } from "../../core/support/index.js";
import type { Divergence } from "./divergence.js";

/** With unified addressing, all contexts and the host share one address space. */
const ADDRESS_SPACE = 1n;

/**
 * Checks that the driver's addresses are aligned, and that no two live allocations overlap. A graph's memory gets its
 * address when it is captured. It counts as live during that capture, and from each launch until the next free.
 */
export class AddressCheck {
  private readonly live = new Owners<Memory>();
  private readonly inGraphs = new WeakMap<Memory, bigint>();
  private readonly places = new WeakMap<Memory, string>();

  /** Before a command, forgets the memory that ends with it. */
  removeEnded(command: Command): void {
    const ended: Pick<Block, "memory">[] = command.releases ? [{ memory: command.releases }] : [];
    if (command.kind === "end-capture" || command.kind === "instantiate")
      ended.push(...command.subject.capture.liveLocals);
    if (command.kind === "launch" && !command.capture) ended.push(...command.subject.body.outputs);
    for (const { memory } of ended) this.live.remove(memory);
  }

  /** Call this after a launch. Frees are removed first, since the launch's outputs may reuse their addresses. */
  addOutputs({ subject: { body }, step }: Command<"launch">): Divergence | undefined {
    for (const { memory } of body.frees.keys()) this.live.remove(memory);
    const placed = body.outputs.filter(({ memory }) => this.inGraphs.has(memory));
    return placed.map((output) => this.add(output, this.inGraphs.get(output.memory)!, step.line)).find(Boolean);
  }

  dispose(): void {
    this.live.dispose();
  }

  add({ memory, created }: Block, address: bigint, line = created.line): Divergence | undefined {
    const { name: buffer, bytes, align, skew } = memory;
    const placed = `the driver put ${quote(buffer)} at ${formatAddress(address)}`;
    if (address === 0n || address % BigInt(align) !== BigInt(skew) || address + BigInt(bytes) >= 2n ** 64n) {
      return { kind: "misaligned-address", line, buffer, message: `${placed}, not at a usable multiple of ${align}` };
    }
    const other = this.live.find(ADDRESS_SPACE, address, bytes);
    if (other) {
      const message = `${placed}, overlapping ${this.places.get(other)}`;
      return { kind: "overlapping-addresses", line, buffer, message };
    }
    this.live.add(memory, ADDRESS_SPACE, address, bytes);
    if (memory.graphLocal) this.inGraphs.set(memory, address);
    this.places.set(memory, `${quote(buffer)} of line ${created.line} at ${formatAddress(address)}`);
    return undefined;
  }
}
