import type { MemoryKind, Op } from "../../core/plan/op-table.js";
import type { Model } from "../model/model.js";
import { leadsTo } from "../model/order.js";
import type { Deed, Request } from "../model/things.js";
import type { Choices } from "./choices.js";
import type { Mix, WayName } from "./mix.js";

/** The part of `Sketch` that ordering needs. It omits `add`, which would recurse into ordering. */
interface Sketch {
  readonly model: Model;
  readonly mix: Mix;
  readonly choices: Choices;
  addAsIs(op: Op): boolean;
  name(prefix: string): string;
  nameToBind(space: "event"): string;
  boundNames(space: "event"): string[];
  usableNames(kinds: readonly MemoryKind[]): string[];
  stream(): string;
}

type Rival = Pick<Deed, "moment" | "stream">;

/** Tries to put an access on stream `from` before the next op of stream `to`, or of the host if there is none. */
type Way = (sketch: Sketch, from: string, to: string | undefined, rival: Rival) => unknown;

function awaitEvent(sketch: Sketch, event: string, stream: string | undefined): boolean {
  return sketch.addAsIs(stream === undefined ? { op: "sync", event } : { op: "wait", event, stream });
}

/** Records an event on one stream, and has another stream or the host wait for it. */
export function handOver(sketch: Sketch, from: string, to: string | undefined): boolean {
  // An old name may be that of an event of another context.
  const record = (event: string): boolean => sketch.addAsIs({ op: "record", event, stream: from });
  const event = [sketch.nameToBind("event"), sketch.name("event")].find(record);
  return event !== undefined && awaitEvent(sketch, event, to);
}

const WAYS = {
  event: handOver,
  oldEvent(sketch, from, to, rival) {
    const events = sketch.boundNames("event");
    const event = events.find((name) => {
      const { latest } = sketch.model.names.event.get(name)!;
      return latest !== undefined && leadsTo(rival.moment, latest.moment);
    });
    return (event !== undefined && awaitEvent(sketch, event, to)) || handOver(sketch, from, to);
  },
  relay(sketch, from, to) {
    const between = sketch.stream();
    if (!handOver(sketch, from, between)) return;
    return to === undefined ? sketch.addAsIs({ op: "sync", stream: between }) : handOver(sketch, between, to);
  },
  syncStream: (sketch, stream) => sketch.addAsIs({ op: "sync", stream }),
  syncAll: (sketch) => sketch.addAsIs({ op: "sync" }),
  syncContext: (sketch, from) =>
    sketch.addAsIs({ op: "sync", context: sketch.model.names.stream.get(from)!.context.name }),
  /** Work on the legacy stream orders the blocking streams, even work that touches nothing. An empty fill does not. */
  legacy(sketch, from, to) {
    if (sketch.model.names.stream.get(from)!.role !== "blocking") return handOver(sketch, from, to);
    const [name] = sketch.usableNames(["device"]);
    const stream = "legacy";
    const work: Op[] = [
      { op: "record", event: sketch.name("event"), stream },
      { op: "kernel", stream },
    ];
    const light: Op[] = name === undefined ? [] : [{ op: "fill", to: name, value: 0, bytes: 0, stream }];
    sketch.addAsIs(sketch.choices.pick([...work, ...light]));
    return to === undefined && sketch.addAsIs({ op: "sync", stream });
  },
  blockingRead(sketch, stream) {
    const names = sketch.usableNames(["device", "async"]);
    return names.some((from) => sketch.addAsIs({ op: "read", from, bytes: sketch.choices.below(2), stream }));
  },
  blockingCopy(sketch, stream) {
    const [from, to] = sketch.usableNames(["host", "pinned", "registered"]);
    if (to === undefined) return;
    const copy = { op: "copy", from, to, stream } as const;
    return sketch.addAsIs({ ...copy, bytes: sketch.mix.copiesUndefined ? 0 : sketch.choices.below(2) });
  },
} satisfies Record<WayName, Way>;

/** One try at ordering a request after an earlier access. The last resort always works outside a capture. */
export function orderAfter(sketch: Sketch, rival: Rival, request: Request, isLastResort: boolean): void {
  const { model, choices, mix } = sketch;
  const from = rival.stream!;
  // The host itself may take the source of a copy from pageable memory.
  const isPageable = request.op.op === "copy" && request.spans[0].block.memory.kind === "host";
  const to = isPageable && choices.oneIn(3) ? undefined : request.stream?.name;
  const canBeNamed = model.names.stream.get(from.name) === from;
  if (isLastResort || !canBeNamed) WAYS.syncAll(sketch);
  else if (model.recorder.captures.length > 0)
    WAYS[choices.pick(["event", "oldEvent"] as const)](sketch, from.name, to, rival);
  else WAYS[choices.pick(mix.ways)](sketch, from.name, to, rival);
}
