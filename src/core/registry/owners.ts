import { Registry, type RegistryEntry, type Stamp } from "./registry.js";

/** A registry whose entries each belong to an object. Its WebAssembly starts with the first entry. */
export class Owners<Owner extends object> {
  private registry: Registry | undefined;
  /** Keyed by the entry as a number, which hashes faster than a bigint. */
  private readonly owners = new Map<number, Owner>();
  private readonly entries = new Map<Owner, RegistryEntry>();

  has(owner: Owner): boolean {
    return this.entries.has(owner);
  }

  /** The range must be free. */
  add(owner: Owner, space: bigint, base: bigint, bytes: number): void {
    const entry = (this.registry ??= new Registry()).register(space, base, BigInt(bytes));
    this.owners.set(Number(entry), owner);
    this.entries.set(owner, entry);
  }

  /** Does nothing if the owner has no entry. */
  remove(owner: Owner): void {
    const entry = this.entries.size > 0 && this.entries.get(owner);
    if (!entry) return;
    this.registry!.release(entry);
    this.owners.delete(Number(entry));
    this.entries.delete(owner);
  }

  /** The owner of the lowest entry that holds any of these bytes. */
  find(space: bigint, pointer: bigint, bytes: number): Owner | undefined {
    const found = this.registry?.find(space, pointer, BigInt(bytes));
    return found ? this.owners.get(Number(found.entry)) : undefined;
  }

  /** Each pointer must lie in an entry. */
  stamp(space: bigint, pointers: readonly bigint[]): Stamp {
    const ranges = pointers.map((pointer) => [pointer, 1n] as const);
    return this.registry?.stamp(space, ranges) ?? { isCurrent: () => true };
  }

  dispose(): void {
    this.registry?.dispose();
    this.registry = undefined;
    this.owners.clear();
    this.entries.clear();
  }
}
