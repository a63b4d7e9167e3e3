// When things happen: each op gets its moments in the happens-before graph.
import { hasWork, isEmpty } from "./graphs.js";
import { leadsTo, type Moment, Order } from "./order.js";
import {
  bytesIn,
  type Deed,
  type Event,
  isOnDevice,
  isOnHost,
  type Node,
  type Request,
  type Stream,
} from "./things.js";

const LARGEST_EARLY_SOURCE_BYTES = 64 * 1024;

export interface Step {
  readonly deed: Deed;
  /** The host's moment when it made the call. */
  readonly called: Moment;
  /** Set if the op may read its source early. Those reads are then ordered only after `begun`. */
  readonly source?: { readonly deed: Deed; readonly begun: Moment };
}

/** What an op would do if it ran now. Computing a course changes nothing; `advance` applies it. */
export interface Course {
  readonly steps: readonly Step[];
  /** The moment that the op's stream, or else the host, reaches afterwards. */
  readonly end: Moment;
  readonly records: readonly (readonly [Event, Moment])[];
}

export function areTied(one: Stream, other: Stream): boolean {
  const roles = [one.role, other.role];
  return one.context === other.context && roles.includes("legacy") && roles.includes("blocking");
}

/** Whether an op waits for the streams that its own is tied to. */
function waitsForTied(request: Request): boolean {
  const { op, graph, event, stream } = request;
  const isOnLegacy = stream!.role === "legacy";
  if (graph) return hasWork(graph);
  if (isEmpty(request) || (op.op === "wait" && !event!.latest)) return false;
  if (op.op === "record" || op.op === "wait") return isOnLegacy;
  return op.op !== "alloc" || !isOnLegacy;
}

function mayTakeSourceBeforeItsWait({ op, spans, reads }: Request, hostWasPreferred: boolean): boolean {
  if (op.op !== "copy" || reads.length !== 1 || bytesIn(reads) > LARGEST_EARLY_SOURCE_BYTES) return false;
  const [from, to] = spans.map(({ block }) => block.memory.kind);
  if (from === "managed") return hostWasPreferred && !isOnHost(to);
  return (from === "pinned" || from === "registered") && isOnDevice(to);
}

const isStaged = ({ op }: Request): boolean => "staged" in op && op.staged === true;

export class Schedule {
  readonly order = new Order();
  /** Destroyed streams stay, since their work goes on. */
  readonly streams: Stream[] = [];
  host = this.order.after();
  private hostWasPreferred = false;

  hostWaitsFor(...moments: (Moment | undefined)[]): void {
    this.host = this.order.after(this.host, ...moments);
  }

  sync(stream: Stream): void {
    this.host = this.afterSyncOf(stream);
  }

  courseOf(request: Request): Course {
    const { order } = this;
    const { op, line, stream, event, graph } = request;
    if (!stream) {
      const moment = order.after(this.host);
      return { steps: [{ deed: { request, moment, line }, called: moment }], end: moment, records: [] };
    }

    const called = isStaged(request) && !isEmpty(request) ? this.afterSyncOf(stream) : this.host;
    const awaited = op.op === "wait" ? event!.latest?.moment : graph && hasWork(graph) ? graph.last : undefined;
    const untied = order.after(called, stream.last, awaited);
    const tied = order.after(untied, ...this.tiedWork(stream));
    const moment = waitsForTied(request) ? tied : untied;
    if (graph) return this.launchOf(request, moment);

    const deed = { request, moment, line, stream };
    let source: Step["source"];
    if (isStaged(request)) source = { deed: { request, moment: called, line }, begun: called };
    else if (mayTakeSourceBeforeItsWait(request, this.hostWasPreferred)) source = { deed, begun: untied };
    return { steps: [{ deed, called, source }], end: moment, records: op.op === "record" ? [[event!, tied]] : [] };
  }

  /** Moves the stream, the host and the events on. */
  advance({ op, stream, spans, graph }: Request, { steps, end, records }: Course): void {
    for (const [event, moment] of records) event.latest = { moment };
    if (graph) graph.last = end;
    if (op.op === "advise" && op.advice === "preferred-location" && !op.unset)
      this.hostWasPreferred ||= op.location === "host";
    if (!stream) return this.hostWaitsFor(end);
    stream.last = end;
    if (op.op === "copy" || op.op === "write") this.host = steps[0].called;
    const isHostCopy = op.op === "copy" && spans.every(({ block, bytes }) => bytes > 0 && isOnHost(block.memory.kind));
    if (op.op === "read" || (op.op === "write" && !op.staged) || isHostCopy) this.sync(stream);
  }

  private afterSyncOf(stream: Stream): Moment {
    return this.order.after(this.host, stream.last, ...(stream.role === "legacy" ? this.tiedWork(stream) : []));
  }

  private tiedWork(stream: Stream): (Moment | undefined)[] {
    return this.streams.filter((each) => areTied(each, stream)).map((each) => each.last);
  }

  private launchOf({ graph, line, stream }: Request, start: Moment): Course {
    const { order } = this;
    const steps: Step[] = [];
    const records: [Event, Moment][] = [];
    const play = (nodes: readonly Node[], begin: Moment): Moment => {
      const moments: Moment[] = [];
      for (const node of nodes) {
        const { request, inner } = node;
        const isRecordedHere = records.some(([event]) => event === request.event);
        const latest = request.op.op === "wait" && !isRecordedHere ? request.event!.latest : undefined;
        const before = moments.filter((_, at) => leadsTo(nodes[at].moment, node.moment));
        const moment = order.after(begin, latest?.moment, ...before);
        if (request.op.op === "record") records.push([request.event!, moment]);
        if (!inner) steps.push({ deed: { request, moment, line, stream }, called: this.host });
        moments.push(inner ? play(inner, moment) : moment);
      }
      return order.after(begin, ...moments);
    };
    return { steps, records, end: play(graph!.nodes, start) };
  }
}
