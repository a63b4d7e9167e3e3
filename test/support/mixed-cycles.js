import { expect } from "vitest";
import { seededRandom } from "../../bench/harness/random.js";
import { firstDifference, randomBytes } from "./float-samples.js";

const MiB = 2 ** 20;
const SLOTS = 64;

/**
 * Cycles of allocate, copy and free on a Device, in every kind of memory, with the bytes checked. Lifetimes overlap:
 * each cycle frees a buffer of an earlier one. `freeBytes` asks the driver what the card has left.
 */
export class MixedCycles {
  driverRefusals = 0;
  managedAddresses = new Set();
  #below = seededRandom(8);
  #bytes = randomBytes(8 * MiB, 8);
  #slots = Array(SLOTS);

  constructor(device, freeBytes, { managed = true } = {}) {
    this.managed = managed;
    this.device = device;
    this.freeBytes = freeBytes;
  }

  /** Leaves nothing allocated. */
  run(cycles) {
    this.arena = this.device.pinnedArena(16 * MiB);
    for (let cycle = 1; cycle <= cycles; cycle++) {
      this.#cycle();
      if (cycle % 100 === 0) this.#replayOnNewStream();
      if (cycle % 1000 === 0) this.#expectRefusal("device", 0);
      if (cycle === Math.ceil(cycles / 2)) this.#fillTheCard();
    }
    for (let slot = 0; slot < SLOTS; slot++) this.#checkAndFree(slot);
    this.arena.free();
    this.device.synchronize();
  }

  #allocate() {
    const { device } = this;
    const share = this.#below(1000);
    const length = 1 + this.#below(2 ** this.#below(18));
    if (share < 5) return device.empty("u8", 2 * MiB + this.#below(4 * MiB));
    if (share < 400) return device.empty("u8", length);
    if (share < 700) return device.empty("u8", length, { kind: "async" });
    if (share < 940) return this.arena.lease(length);
    if (share < 960 && this.managed) {
      const buffer = device.empty("u8", length, { kind: "managed" });
      this.managedAddresses.add(buffer.address);
      return buffer;
    }
    return share < 980 ? device.pinned("u8", length) : device.register("u8", new Uint8Array(length));
  }

  #cycle() {
    const slot = this.#below(SLOTS);
    this.#checkAndFree(slot);
    const buffer = this.#allocate();
    const start = this.#below(MiB);
    const expected = this.#bytes.subarray(start, start + buffer.length);
    const source = this.device.from("u8", expected, { kind: "async" });
    buffer.copyFrom(source);
    source.free();
    this.#slots[slot] = { buffer, expected };
  }

  #checkAndFree(slot) {
    if (!this.#slots[slot]) return;
    const { buffer, expected } = this.#slots[slot];
    this.device.stream.synchronize();
    if (firstDifference(buffer.download(), expected) !== -1) throw new Error(`${buffer.name} holds wrong bytes.`);
    buffer.free();
    this.#slots[slot] = undefined;
  }

  #replayOnNewStream() {
    const stream = this.device.newStream();
    const buffer = this.device.empty("u32", 2);
    const graph = this.device.capture(() => buffer.fill(7, { stream }), { stream });
    graph.launch();
    const event = stream.record();
    this.device.stream.wait(event);
    expect([...buffer.download()]).toEqual([7, 7]);
    for (const each of [event, graph, buffer, stream]) each.free();
  }

  /**
   * Asks for nearly all that the simulator counts as free. The driver must refuse, since it keeps more than the rest
   * for itself.
   */
  #expectRefusal(kind, takenBytes) {
    const allocate = () => this.device.empty("u8", this.device.capacity - takenBytes - 64 * MiB, { kind });
    expect(allocate).toThrow(
      expect.objectContaining({ kind: "out-of-memory", message: expect.stringContaining("CUDA_ERROR_OUT_OF_MEMORY") }),
    );
    this.driverRefusals++;
  }

  #fillTheCard() {
    const blockBytes = Math.floor(this.freeBytes() / 16.5);
    const blocks = Array.from({ length: 16 }, () => this.device.empty("u8", blockBytes));
    for (const kind of ["device", "async"]) this.#expectRefusal(kind, blocks.length * blockBytes);
    for (const block of blocks) block.free();
  }
}
