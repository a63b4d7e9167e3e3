import type { RecordedEvent, State } from "../../core/simulator/index.js";

const LEAST_SWEPT = 64;

interface Holder {
  letGo(): void;
}

/**
 * The promised waits that have not ended. A wait that nobody awaits releases its events once the host has waited for
 * their work by other means.
 */
export class OpenWaits {
  private readonly records = new Map<Holder, readonly RecordedEvent[]>();
  private sweepAt = LEAST_SWEPT;

  constructor(private readonly state: State) {}

  add(wait: Holder, records: readonly RecordedEvent[]): void {
    if (this.records.size >= this.sweepAt) this.sweep();
    this.records.set(wait, records);
  }

  /** Returns false if the wait has already released its events. */
  delete(wait: Holder): boolean {
    return this.records.delete(wait);
  }

  private sweep(): void {
    const { host } = this.state.order;
    for (const [wait, records] of this.records) {
      if (records.every(({ moment }) => !moment || host.hasFinished(moment)) && this.delete(wait)) wait.letGo();
    }
    this.sweepAt = Math.max(LEAST_SWEPT, 2 * this.records.size);
  }
}
