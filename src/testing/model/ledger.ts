// What ops do to bytes, and the resulting findings, which do not stop their ops.
import type { FindingKind } from "../../core/simulator/index.js";
import { isKnown, isReadable, load, type Seen, writesOf } from "./contents.js";
import { touchedBy } from "./graphs.js";
import { leadsTo } from "./order.js";
import { accessesOf, pendingWorkCutOff, racesWithItself, rivalsOf } from "./rivals.js";
import type { Step } from "./schedule.js";
import { type Deed, isKernel, isOnHost, type Request, type Run, type Span, type Write } from "./things.js";
import { valuesOf } from "./values.js";

export interface Outcome {
  readonly kind?: FindingKind;
  /** The earlier ops that this one needed to be ordered after, and was not. */
  readonly rivals: readonly Deed[];
  /** The op races with itself through two mappings, which no ordering can fix. */
  readonly isAliased: boolean;
  /** The inputs with an undefined or overwritten byte. A copy may read undefined bytes with no finding. */
  readonly unreadable: readonly Span[];
  /** The bytes that the op read from each input. */
  readonly inputs: readonly Seen[][];
}

function hostTouchesManaged(request: Request): boolean {
  if (!["read", "write", "callback"].includes(request.op.op)) return false;
  return touchedBy(request).some(({ block, bytes }) => block.memory.kind === "managed" && bytes > 0);
}

/** The writers of a pageable upload's source. The driver may read that source at the call, before they have run. */
function writersOvertaken({ op, spans }: Request, inputs: readonly Seen[][]): Deed[] {
  if (op.op !== "copy" || spans[0].block.memory.kind !== "host" || isOnHost(spans[1].block.memory.kind)) return [];
  const writers = inputs.flat().flatMap(({ write }) => write?.deed ?? []);
  return writers.filter(({ request }) => ["callback", "kernel", "call", "fill"].includes(request.op.op));
}

export class Ledger {
  private readonly kernels: Deed[] = [];
  private readonly managedCallbacks: Deed[] = [];
  /** During a rehearsal, each list that has been added to. */
  private grown: unknown[][] | undefined;

  constructor(
    private readonly concurrentManaged: boolean,
    private readonly computesValues: boolean,
  ) {}

  /** The outcomes that these steps would have. They are undone afterwards by popping the lists that they pushed to. */
  rehearse(steps: readonly Step[]): Outcome[] {
    this.grown = [];
    const outcomes = steps.map((step) => this.perform(step));
    for (const list of this.grown) list.pop();
    this.grown = undefined;
    return outcomes;
  }

  perform({ deed, called, source = { deed, begun: deed.moment } }: Step): Outcome {
    const { request, moment: begun, line } = deed;
    const { op, reads, writes, atomics } = request;
    if (op.op === "alloc" && request.recording && writes[0].block.freed) this.add(writes[0].block.memory.births, line);
    const sources = [...reads, ...atomics];
    const inputs = sources.map(load);
    const loads = accessesOf(source.deed, reads, "read");
    const stores = [...accessesOf(deed, writes, "write"), ...accessesOf(deed, atomics, "atomic")];
    const racers = [
      ...loads.flatMap((access) => rivalsOf(access, source.begun)),
      ...stores.flatMap((access) => rivalsOf(access, begun)),
      ...pendingWorkCutOff(request, begun),
      ...writersOvertaken(request, inputs).filter(({ moment }) => !leadsTo(moment, called)),
    ];
    const busy = this.barredFromManaged(deed.request).filter(({ moment }) => !leadsTo(moment, begun));
    const unreadable = sources.filter((_, at) => !isReadable(inputs[at]));

    for (const access of [...loads, ...stores]) this.add(access.piece.memory.accesses, access);
    if (isKernel(op)) this.add(this.kernels, deed);
    if (op.op === "callback" && hostTouchesManaged(deed.request)) this.add(this.managedCallbacks, deed);
    const outputs = this.outputsOf(deed.request, inputs);

    [...writes, ...atomics].forEach((span, at) => this.store(span, outputs[at], { line, deed }));

    let kind: FindingKind | undefined;
    const isAliased = racesWithItself(request, [...loads, ...stores]);
    if (racers.length > 0 || isAliased) kind = "race";
    else if (busy.length > 0) kind = "managed-while-busy";
    else if (inputs.some((runs) => runs.some((run) => run.isOverwritten))) kind = "stale-graph";
    else if (op.op !== "copy" && unreadable.length > 0) kind = "uninitialized-read";
    return { kind, rivals: kind === "race" ? racers : busy, isAliased, unreadable, inputs };
  }

  store(span: Span, runs: readonly Run[], by: Pick<Write, "line" | "deed">): void {
    for (const [list, write] of writesOf(span, runs, by)) this.add(list, write);
  }

  private add<Item>(list: Item[], item: Item): void {
    list.push(item);
    this.grown?.push(list);
  }

  /** What must be over before this op, on a device where the host and kernels cannot share managed memory. */
  private barredFromManaged(request: Request): readonly Deed[] {
    if (this.concurrentManaged) return [];
    return isKernel(request.op) ? this.managedCallbacks : hostTouchesManaged(request) ? this.kernels : [];
  }

  private outputsOf({ op, writes, atomics }: Request, inputs: readonly Run[][]): readonly Run[][] {
    if (op.op === "copy") return inputs;
    if (op.op === "fill" || (op.op === "write" && !op.unknown) || (op.op === "kernel" && inputs.every(isKnown))) {
      const values = this.computesValues ? valuesOf(op, inputs, writes) : [];
      return writes.map(({ bytes }, at) => [{ bytes, state: "known", values: values[at] }]);
    }
    const state = op.op === "alloc" || op.op === "free" ? "undefined" : "unknown";
    return [...writes, ...atomics].map(({ bytes }) => [{ bytes, state }]);
  }
}
