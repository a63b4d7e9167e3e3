// `torch.cuda.graph` waits for the GPU, fills its generator's seed on the capture's stream, and captures. A replay on
// another stream then reads that seed with no order, which is strictly a race. But the user's script cannot fix it, and
// the two tiny fills end long before the capture does, so the host counts as having waited for them.
import type { Entry } from "../../log/reader.js";
import type { Streams } from "./streams.js";

const MOST_FILLS = 16;

export class CapturePrologue {
  /** The kernels since the host last waited for the GPU. Undefined once there are too many, or there is other work. */
  private since: Entry["fields"][] | undefined;

  constructor(private readonly streams: Streams) {}

  note({ action, fields }: Entry): void {
    const { since } = this;
    if (action === "sync-context") this.since = [];
    else if (!since || !fields.stream) return;
    else if (action === "kernel" && since.length < MOST_FILLS) since.push(fields);
    else {
      const isOwn = since.every(({ stream, place }) => stream === fields.stream && place === fields.place);
      if (action === "begin-capture" && since.length > 0 && isOwn) this.streams.sync(this.streams.of(fields));
      this.since = undefined;
    }
  }
}
