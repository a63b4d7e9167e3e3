import type { Op } from "../../core/plan/op-table.js";
import type { Model } from "../model/model.js";
import { leadsTo } from "../model/order.js";
import { type Access, isOnDevice, isOnHost, type Named, type Request } from "../model/things.js";
import type { Choices } from "./choices.js";
import type { Mix, WayName } from "./mix.js";

/** What ordering needs of a plan as it grows. It has no `add`, which would order its own op in turn. */
interface Draft {
  readonly model: Model;
  readonly mix: Mix;
  readonly choices: Choices;
  addAsIs(op: Op): boolean;
  name(prefix: string): string;
  nameToBind(space: "event"): string;
  boundNames(space: "event"): string[];
  liveNames(wanted: (buffer: Named) => boolean): string[];
  stream(): string;
}

/** Tries to put an access on stream `from` before the next op of stream `to`, or of the host if there is none. */
type Way = (draft: Draft, from: string, to: string | undefined, rival: Access) => unknown;

function awaitEvent(draft: Draft, event: string, stream: string | undefined): boolean {
  return draft.addAsIs(stream === undefined ? { op: "sync", event } : { op: "wait", event, stream });
}

/** Records an event on one stream, and has another stream or the host wait for it. */
export function handOver(draft: Draft, from: string, to: string | undefined): boolean {
  const event = draft.nameToBind("event");
  return draft.addAsIs({ op: "record", event, stream: from }) && awaitEvent(draft, event, to);
}

const WAYS = {
  event: handOver,
  oldEvent(draft, from, to, rival) {
    const events = draft.boundNames("event");
    const event = events.find((name) => leadsTo(rival.moment, draft.model.names.event.get(name)!.moment));
    return (event !== undefined && awaitEvent(draft, event, to)) || handOver(draft, from, to);
  },
  relay(draft, from, to) {
    const between = draft.stream();
    if (!handOver(draft, from, between)) return;
    return to === undefined ? draft.addAsIs({ op: "sync", stream: between }) : handOver(draft, between, to);
  },
  syncStream: (draft, stream) => draft.addAsIs({ op: "sync", stream }),
  syncAll: (draft) => draft.addAsIs({ op: "sync" }),
  /** Any work on the legacy stream orders the blocking streams, even work that does nothing. */
  legacy(draft, from, to) {
    if (!draft.model.names.stream.get(from)!.blocking) return handOver(draft, from, to);
    const [name] = draft.liveNames(({ block }) => block.role !== "arena");
    const isEmptyFill = name !== undefined && draft.choices.oneIn(3);
    const stream = "legacy";
    draft.addAsIs(
      isEmptyFill
        ? { op: "fill", to: name, value: 0, bytes: 0, stream }
        : { op: "record", event: draft.name("event"), stream },
    );
    return to === undefined && draft.addAsIs({ op: "sync", stream });
  },
  blockingRead(draft, stream) {
    const names = draft.liveNames(({ block }) => block.role !== "arena" && isOnDevice(block.memory.kind));
    return names.some((from) => draft.addAsIs({ op: "read", from, bytes: draft.choices.below(2), stream }));
  },
  blockingCopy(draft, stream) {
    const [from, to] = draft.liveNames(({ block }) => block.role !== "arena" && isOnHost(block.memory.kind));
    if (to === undefined) return;
    const copy = { op: "copy", from, to, stream } as const;
    return draft.addAsIs({ ...copy, bytes: draft.mix.copiesUndefined ? 0 : draft.choices.below(2) });
  },
} satisfies Record<WayName, Way>;

/** One try at ordering a request after an earlier access. The last resort always works outside a capture. */
export function orderAfter(draft: Draft, rival: Access, request: Request, isLastResort: boolean): void {
  const { model, choices, mix } = draft;
  const from = rival.stream!;
  const to = request.queued ? request.stream.name : undefined;
  const canBeNamed = model.names.stream.get(from.name) === from;
  if (isLastResort || !canBeNamed) WAYS.syncAll(draft);
  else if (model.capture) WAYS[choices.pick(["event", "oldEvent"] as const)](draft, from.name, to, rival);
  else WAYS[choices.pick(mix.ways)](draft, from.name, to, rival);
}
