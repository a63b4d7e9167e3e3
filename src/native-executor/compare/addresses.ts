import { Owners } from "../../core/registry/owners.js";
import type { Block, Memory } from "../../core/simulator/index.js";
import { formatAddress } from "../../core/support/hex.js";
import { quote } from "../../core/support/index.js";
import type { Divergence } from "./divergence.js";

/** With unified addressing, all contexts and the host share one address space. */
const ADDRESS_SPACE = 1n;

/** Checks the driver's addresses: each on its boundary, and none inside another that is live. */
export class AddressCheck {
  readonly live = new Owners<Memory>();
  private readonly places = new WeakMap<Memory, string>();

  add({ memory, created: { line } }: Block, address: bigint): Divergence | undefined {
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
    this.places.set(memory, `${quote(buffer)} of line ${line} at ${formatAddress(address)}`);
    return undefined;
  }
}
