// cuStreamWriteValue and cuStreamWaitValue. A write is an event, and a wait waits for the write that lets it pass.
import { entryOf } from "../../../core/support/index.js";
import type { Entry } from "../../log/reader.js";
import type { Memory } from "../memory/memory.js";
import { Touches } from "../memory/touches.js";
import { type Plan, plainName } from "../plan.js";
import type { Stream } from "./contexts.js";
import type { Doubts } from "./doubts.js";
import type { Events, StreamEvent } from "./events.js";

const WRITES_KEPT = 64;
const CONDITION_BITS = 3;

/** By the wait's flags: GEQ, EQ, AND, NOR. GEQ allows for wrap-around, as the driver's does. */
const CONDITIONS: readonly ((stored: bigint, wanted: bigint, bits: number) => boolean)[] = [
  (stored, wanted, bits) => BigInt.asIntN(bits, stored - wanted) >= 0n,
  (stored, wanted) => stored === wanted,
  (stored, wanted) => (stored & wanted) !== 0n,
  (stored, wanted, bits) => BigInt.asUintN(bits, ~(stored | wanted)) !== 0n,
];

const valueOf = ({ fields: { low, high } }: Entry): bigint => (BigInt(high) << 32n) | BigInt(low);

export class StreamValues {
  private readonly writes = new Map<number, { readonly value: bigint; readonly event: StreamEvent }[]>();

  constructor(
    private readonly plan: Plan,
    private readonly memory: Memory,
    private readonly events: Events,
    private readonly doubts: Doubts,
  ) {}

  write(entry: Entry, stream: Stream): void {
    const { address, bytes } = entry.fields;
    // It is a guess, since a kernel may poll the value on purpose.
    const touches = new Touches(this.memory, { addresses: [address] });
    touches.add("mayWrite", address, address + bytes);
    this.plan.add({ op: "call", name: plainName(entry.call!), ...touches.lists, stream: stream.name });
    const writes = entryOf(this.writes, address, () => []);
    writes.push({ value: valueOf(entry), event: this.events.record(stream) });
    // Drop the second oldest. The oldest stays, since a wait that every write satisfies need only follow that one.
    if (writes.length > WRITES_KEPT) this.events.end(writes.splice(1, 1)[0].event);
  }

  wait(entry: Entry, stream: Stream): void {
    const { address, bytes, flags } = entry.fields;
    const writes = this.writes.get(address) ?? [];
    let first = writes.length;
    while (first > 0 && CONDITIONS[flags & CONDITION_BITS](writes[first - 1].value, valueOf(entry), 8 * bytes)) first--;
    if (first === writes.length) return this.waitForUnseen(entry, stream, "a value that no earlier call has written");
    this.events.wait(stream, writes[first].event);
    if (writes.findLastIndex(({ value }) => value === writes[first].value) === first) return;
    this.waitForUnseen(entry, stream, "a value that was written twice, and may have been reset in between");
  }

  waitForUnseen({ call }: Entry, stream: Stream, what: string): void {
    const name = plainName(call!);
    this.doubts.add(stream);
    this.plan.sayOnce({
      kind: "unmodelled-call",
      name,
      message: `${name} waits for ${what}, so what its stream then follows is not known`,
      fix: "Until the host next waits for that stream, its races are only warnings. Check its order by hand.",
    });
  }
}
