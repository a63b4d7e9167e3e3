import { draftOf, type MemoryKind, type Op } from "../../core/plan/op-table.js";
import { Model } from "../model/model.js";
import { isMapped } from "../model/pieces.js";
import { type Deed, isBuffer, type Named, type Request, type Span, startOf } from "../model/things.js";
import type { Choices } from "./choices.js";
import { type Mix, THREADS } from "./mix.js";
import { orderAfter } from "./ordering.js";

const MOST_REPAIRS = 18;
/** The sizes at which the driver changes how it moves pageable bytes. */
const TRANSFER_EDGES = [24 * 1024, 64 * 1024];

/** The fields that put an op on a stream, or in a draft. */
export type Place = { stream: string } | { into: string; node: string; after?: string[] };

/** What stands between an allowed op and having no finding: unordered earlier accesses, and inputs it cannot read. */
interface Obstacles {
  readonly rivals: readonly Pick<Deed, "request" | "moment" | "stream">[];
  readonly unreadable: readonly Span[];
}

/**
 * A plan under construction. The naive model runs alongside and says what an op would race with. So the sketch adds
 * only the ordering that the rules demand, and relies on every implicit ordering that they provide.
 */
export class Sketch {
  readonly ops: Op[] = [];
  readonly model: Model;
  private namesMade = 0;

  constructor(
    readonly mix: Mix,
    public choices: Choices,
  ) {
    this.model = new Model({ ...mix.header, values: false });
  }

  /** Whether a capture or a draft is open. */
  get isRecording(): boolean {
    return this.model.recorder.captures.length > 0 || this.model.names.draft.size > 0;
  }

  /** Adds ops, even if they have findings. */
  force(...ops: Op[]): void {
    for (const op of ops) {
      this.model.apply(op, this.ops.length + 2);
      this.ops.push(op);
    }
  }

  /** Adds an op only if it has no finding as it stands, and returns whether it did. */
  addAsIs(op: Op): boolean {
    const obstacles = this.obstaclesTo(op);
    if (!obstacles || obstacles.rivals.length + obstacles.unreadable.length > 0) return false;
    this.force(op);
    return true;
  }

  /** Adds an op after any writes and waits that it needs to have no finding. Returns false if it was left out. */
  add(proposal: Op): boolean {
    let op = this.mix.threads && this.choices.oneIn(2) ? { thread: this.choices.pick(THREADS), ...proposal } : proposal;
    for (let repairs = 0; repairs < MOST_REPAIRS; repairs++) {
      const obstacles = this.obstaclesTo(op);
      if (!obstacles) return false;
      const [span, rival] = [obstacles.unreadable.at(0), obstacles.rivals.at(-1)];
      if (span) {
        if (!this.define(span)) return false;
      } else if (!rival) {
        this.force(op);
        return true;
      } else if (draftOf(op) === undefined) {
        orderAfter(this, rival, this.requestOf(op)!, repairs >= MOST_REPAIRS - 3);
      } else {
        const { after = [] } = op as Op<"fill">;
        op = { ...op, after: [...after, (rival.request.op as Op<"fill">).node!] } as Op;
      }
    }
    return false;
  }

  /** Gives values to the bytes of a span, and mostly to the rest of its buffer. */
  private define({ block, offset, bytes }: Span): boolean {
    const { choices } = this;
    const to = block.name;
    if (block.freed || this.lookUp(to)?.block !== block) return false;
    const stream = this.stream("outside");
    const isWhole = block.role !== "addresses";
    const part = isWhole ? {} : { offset, bytes };
    const fill: Op = { op: "fill", to, value: choices.between(1, 255), ...part, stream };
    if ((this.isRecording || choices.oneIn(3)) && this.add(fill)) return true;
    if (isWhole && choices.oneIn(3) && this.add({ op: "kernel", writes: [to], stream })) return true;
    return this.add({ op: "write", to, seed: choices.below(1000), ...part, stream, ...this.staging() });
  }

  staging(): { staged?: true } {
    return this.mix.staged && this.choices.oneIn(2) ? { staged: true } : {};
  }

  name(prefix: string): string {
    return `${prefix}${++this.namesMade}`;
  }

  lookUp(name: string): Named {
    return this.model.names.buffer.get(name)!;
  }

  /** The names of all that is live in the namespace of buffers. */
  liveNames(wanted: (buffer: Named) => boolean): string[] {
    const names = [];
    for (const [name, buffer] of this.model.names.buffer)
      if (buffer && !buffer.block.freed && wanted(buffer)) names.push(name);
    return names;
  }

  /** The buffers that ops may use whole. A range of addresses is too large for that, and gets small views. */
  usableNames(kinds: readonly MemoryKind[]): string[] {
    return this.liveNames((buffer) => {
      const { block, isView } = buffer;
      const isWindow = isView || block.role !== "addresses";
      return isBuffer(block) && isWindow && kinds.includes(block.memory.kind) && isMapped(buffer);
    });
  }

  boundNames(space: "stream" | "event" | "graph" | "stamp" | "context" | "draft"): string[] {
    const names = [];
    for (const [name, meaning] of this.model.names[space]) if (meaning) names.push(name);
    return names;
  }

  /** A live buffer, or a new one while there are few. There is none only where a capture forbids making one. */
  buffer(kinds: readonly MemoryKind[] = this.mix.kinds): string | undefined {
    const names = this.usableNames(kinds);
    if (names.length === 0 || (names.length < this.mix.buffers && this.choices.oneIn(2))) {
      const id = this.name("b");
      if (this.allocate(id, this.choices.pick(kinds), this.size())) return id;
    }
    return names.length > 0 ? this.choices.pick(names) : undefined;
  }

  allocate(id: string, kind: MemoryKind, bytes: number): boolean {
    if (kind !== "async") return this.add({ op: "alloc", id, bytes, kind, ...this.context() });
    const place = this.place();
    if (!this.add({ op: "alloc", id, bytes, kind, ...place })) return false;
    if (!this.lookUp(id).block.memory.recording) return true;
    // Nothing outside the graph can give such memory its values.
    const next = "into" in place ? { into: place.into, node: this.name("node"), after: [place.node] } : place;
    this.force({ op: "fill", to: id, value: this.choices.below(256), ...next });
    return true;
  }

  /** The field that puts a new thing in some context. */
  context(name = this.choices.pick(this.boundNames("context"))): { context?: string } {
    return name === "main" ? {} : { context: name };
  }

  /** A stream, or a new one while there are few. During a capture it is mostly one that takes part. */
  stream(where?: "outside"): string {
    const { choices, mix, model } = this;
    const { captures } = model.recorder;
    if (captures.length > 0 && !where && !choices.oneIn(6))
      return choices.pick([...choices.pick(captures).tips.keys()]).name;
    const names = this.boundNames("stream").filter((name) => {
      const { role, capture } = model.names.stream.get(name)!;
      return (mix.legacy || role !== "legacy") && !(where && capture);
    });
    const isNew = names.length === 0 || (names.length < mix.streams && choices.oneIn(2));
    return isNew ? this.newStream() : choices.pick(names);
  }

  /** Where to put an op: mostly in a draft, while one is open. The node starts with at most one random edge. */
  place(): Place {
    const { choices } = this;
    const drafts = this.boundNames("draft");
    if (drafts.length === 0 || choices.oneIn(6)) return { stream: this.stream() };
    const into = choices.pick(drafts);
    const nodes = this.model.names.draft.get(into)!.nodes.map(({ request }) => (request.op as Op<"fill">).node!);
    const after = nodes.length > 0 && choices.oneIn(3) ? { after: [choices.pick(nodes)] } : {};
    return { into, node: this.name("node"), ...after };
  }

  newStream(context?: string, blocking = this.mix.legacy && !this.choices.oneIn(3)): string {
    const id = this.name("s");
    this.force({ op: "stream", id, ...(blocking ? { blocking } : {}), ...this.context(context) });
    return id;
  }

  /** Mostly a new name, and sometimes an old one to bind again. */
  nameToBind(space: "event" | "graph" | "stamp"): string {
    const old = this.boundNames(space);
    return old.length > 0 && this.choices.oneIn(3) ? this.choices.pick(old) : this.name(space);
  }

  size(): number {
    const { choices, mix } = this;
    if (mix.large && choices.oneIn(2)) {
      const hasEnough = this.liveNames(({ isView, bytes }) => !isView && bytes > 2 ** 20).length >= 3;
      return hasEnough ? this.nearAnEdge() : choices.between(2 * 2 ** 20, 5 * 2 ** 20);
    }
    if (choices.oneIn(8)) return choices.pick([0, 1, 7, 8, 9, 255, 256, 257]);
    return choices.oneIn(2) ? choices.between(1, mix.largestBytes) : 8 * choices.between(1, 8);
  }

  /** Picks how many bytes an op takes, up to `most`. */
  length(most: number): number {
    const { choices } = this;
    if (most > TRANSFER_EDGES[0] && !choices.oneIn(4)) return Math.min(most, this.nearAnEdge());
    return most - choices.below(most + 1);
  }

  /** The fields that pick a part of a buffer. It starts and ends on `grain`, if the buffer has such a part. */
  part(name: string, grain = 1): { offset?: number; bytes?: number } {
    const buffer = this.lookUp(name);
    const lead = (grain - (startOf(buffer) % grain)) % grain;
    const grains = Math.max(0, Math.floor((buffer.bytes - lead) / grain));
    const fitsWhole = lead === 0 && grains * grain === buffer.bytes;
    if (fitsWhole && !this.choices.oneIn(2)) return {};
    const skipped = this.choices.oneIn(12) ? grains : this.choices.below(grains);
    const offset = lead + skipped * grain;
    if (fitsWhole && this.choices.oneIn(3)) return { offset };
    return { offset, bytes: grain * Math.floor(this.length(grain * (grains - skipped)) / grain) };
  }

  private nearAnEdge(): number {
    return this.choices.pick(TRANSFER_EDGES) + this.choices.pick([0, 1, -1, 4, -4, 4096, -4096]);
  }

  private requestOf(op: Op): Request | null {
    return this.model.resolve(op, this.ops.length + 2);
  }

  /** Undefined if the op is refused, or if no ops added before it could make it clean. */
  private obstaclesTo(op: Op): Obstacles | undefined {
    const { model, mix } = this;
    const request = this.requestOf(op);
    if (!request || model.refusalOf(request)) return undefined;
    if (request.recording) {
      const rivals = model.rivalNodesOf(request).map((node) => ({ ...node, stream: node.request.stream }));
      return { rivals, unreadable: [] };
    }
    if (op.op === "record" || op.op === "wait" || op.op === "sync" || op.op === "update")
      return { rivals: [], unreadable: [] };
    const outcomes = model.rehearse(request);
    const rivals = outcomes.flatMap((outcome) => outcome.rivals);
    if (outcomes.some(({ isAliased }) => isAliased) || rivals.some(({ line }) => line === request.line))
      return undefined;
    const mayCarry =
      mix.copiesUndefined && op.op === "copy" && !outcomes[0].inputs.flat().some((run) => run.isOverwritten);
    return { rivals, unreadable: mayCarry ? [] : outcomes.flatMap((outcome) => outcome.unreadable) };
  }
}
