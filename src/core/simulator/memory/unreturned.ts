import type { Tick, Timeline } from "../ordering/timeline.js";
import type { Step } from "../step.js";

interface Freed extends Tick {
  readonly step: Step;
  bytes: number;
  /** `next` links the frees of all streams, and `nextOfStream` those of this free's stream. */
  next: Freed | undefined;
  nextOfStream: Freed | undefined;
}

/** The bytes of one GPU's `async` frees that its pool still holds, since the host has not waited for them. */
export class UnreturnedBytes {
  private bytes = 0;
  private oldest: Freed | undefined = undefined;
  private newest: Freed | undefined = undefined;
  private readonly bySlot = new Map<number, { oldest: Freed; newest: Freed }>();

  constructor(private readonly host: Timeline) {}

  /** The oldest free that has bytes left, as of the last `count`. */
  get oldestStep(): Step | undefined {
    return this.oldest?.step;
  }

  add(bytes: number, { slot, tick }: Tick, step: Step): void {
    const freed = { slot, tick, step, bytes, next: undefined, nextOfStream: undefined };
    this.bytes += bytes;
    if (this.oldest) this.newest!.next = freed;
    else this.oldest = freed;
    this.newest = freed;
    const queue = this.bySlot.get(slot);
    if (queue) queue.newest = queue.newest.nextOfStream = freed;
    else this.bySlot.set(slot, { oldest: freed, newest: freed });
  }

  /** An `async` allocation takes its bytes from the oldest frees. */
  reuse(bytes: number): void {
    for (let freed = this.oldest; freed && bytes > 0; freed = freed.next) {
      const taken = this.host.hasFinished(freed) ? 0 : Math.min(bytes, freed.bytes);
      bytes -= taken;
      freed.bytes -= taken;
      this.bytes -= taken;
    }
  }

  count(): number {
    if (this.bySlot.size === 0) return 0;
    for (const [slot, queue] of this.bySlot) {
      let freed: Freed | undefined = queue.oldest;
      for (; freed && (freed.bytes === 0 || this.host.hasFinished(freed)); freed = freed.nextOfStream) {
        this.bytes -= freed.bytes;
        freed.bytes = 0;
      }
      if (freed) queue.oldest = freed;
      else this.bySlot.delete(slot);
    }
    while (this.oldest?.bytes === 0) this.oldest = this.oldest.next;
    return this.bytes;
  }
}
