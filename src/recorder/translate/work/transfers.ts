// Copies and fills.
import type { Entry } from "../../log/reader.js";
import type { Owner } from "../memory/address-map.js";
import { type AccessKind, MOST_RUNS, repeated } from "./accesses.js";
import type { Memory } from "../memory/memory.js";
import { type Plan, plainName } from "../plan.js";
import type { Guesses } from "./guesses.js";
import type { Sites } from "../../places/sites.js";
import { Touches } from "../memory/touches.js";
import { callOf, type Work, type WorkOp } from "./work.js";

/** The size of a sink, the buffer that stands for pageable memory as a copy's target. No download is larger. */
const SINK_BYTES = 2 ** 46;
/** Match the calls whose names say that the source, or the target, is on the device. */
const FROM_DEVICE = /Dto|Peer/;
const TO_DEVICE = /toD|Peer/;
const ALWAYS = /^/;

/** One end of a copy, or a fill's target. */
interface End {
  readonly address: number;
  readonly pitch: number;
  readonly layerPitch: number;
  /** Undefined for pageable memory, which is not checked. */
  readonly owner: Owner | undefined;
}

export interface Transfer extends Work {
  /** When a blocking call waits for its stream. */
  readonly waits: "never" | "before" | "after";
  /** A blocking copy between two GPUs takes turns with the legacy streams of both. These are their contexts. */
  readonly peers?: readonly string[];
}

export class Transfers {
  private readonly sinks = new Map<string, string>();

  constructor(
    private readonly plan: Plan,
    private readonly sites: Sites,
    private readonly memory: Memory,
    private readonly guesses: Guesses,
  ) {}

  /** `lane` names a stream or a graph's node, whose copies run in order. `held` is given for a graph's node. */
  copy({ call = "", fields }: Entry, lane: string, held?: readonly Owner[]): Transfer {
    const { bytes, rows, layers } = fields;
    const name = held ? "cuMemcpy" : plainName(call);
    const touches = new Touches(this.memory, { addresses: [fields.from, fields.to], held });
    const from = this.endAt(touches, fields.from, fields.fromPitch, fields.fromLayerPitch, call, FROM_DEVICE);
    addEnd(touches, "reads", from, bytes, rows, layers);
    const to = this.endAt(touches, fields.to, fields.toPitch, fields.toLayerPitch, call, TO_DEVICE);
    addEnd(touches, "writes", to, bytes, rows, layers);
    if (bytes * rows * layers === 0) return { name, ops: [], waits: "never" };

    const isDirect = this.sites.isDirect(fields.place);
    if (to.owner?.kind === "variables" && isDirect) {
      this.guesses.noteUpload(to.owner, to.address, to.address + bytes);
    }
    // cuFFT uploads its tables, and then uses them on any stream with no order. The user's program cannot fix that.
    const isLibrarysTable = to.owner?.kind === "variables" && !isDirect;
    const waits = !fields.isBlocking ? "never" : isLibrarysTable ? "after" : waitOf(from.owner, to.owner);
    const peers = fields.isBlocking ? this.peersOf(from, to) : undefined;
    const isPlain = (end: End): boolean => fits(end, bytes, rows, layers) && touches.owners.has(end.owner!);
    if (!isPlain(from) || (to.owner && !isPlain(to)) || touches.missteps || from.address === to.address) {
      return { name, touches, waits, peers, ops: callOf(name, touches).ops };
    }
    const ops: WorkOp[] = [];
    for (let layer = 0; layer < layers; layer++) {
      ops.push({
        op: "copy",
        from: from.owner!.name,
        fromOffset: offsetOf(from, layer),
        to: to.owner?.name ?? this.sinkOf(lane),
        toOffset: to.owner && offsetOf(to, layer),
        bytes,
        ...(rows > 1 ? { rows, fromPitch: from.pitch, toPitch: to.owner ? to.pitch : bytes } : undefined),
        // The host may write there next, unseen, so bytes that were never written must not stay undefined.
        unknown: to.owner?.isHostVisible || undefined,
      });
    }
    return { name, touches, waits, peers, ops };
  }

  fill({ call = "", fields }: Entry, held?: readonly Owner[]): Transfer {
    const { to: address, bytes, rows, pitch, value, width } = fields;
    const name = held ? "cuMemset" : plainName(call);
    const touches = new Touches(this.memory, { addresses: [address], held });
    const to = this.endAt(touches, address, pitch, 0, call, ALWAYS);
    addEnd(touches, "writes", to, bytes, rows, 1);
    if (bytes * rows === 0) return { name, ops: [], waits: "never" };

    const waits = fields.isBlocking && to.owner?.isHostVisible ? "after" : "never";
    const offset = address - (to.owner?.start ?? 0);
    const isPlain = fits(to, bytes, rows, 1) && touches.owners.has(to.owner!) && !touches.missteps;

    if (!isPlain || width > 1) return { name, touches, waits, ops: callOf(name, touches).ops };
    const shape = rows > 1 ? { rows, pitch } : undefined;
    return {
      name,
      touches,
      waits,
      ops: [{ op: "fill", to: to.owner!.name, offset, bytes, value: value % 256, ...shape }],
    };
  }

  /** Frees the sink of a lane that will have no more work. */
  endLane(lane: string): void {
    const sink = this.sinks.get(lane);
    if (sink === undefined) return;
    this.plan.add({ op: "free", id: sink });
    this.plan.forget(sink);
    this.sinks.delete(lane);
  }

  private peersOf(from: End, to: End): string[] | undefined {
    const [source, target] = [from, to].map(({ owner }) => (owner?.isHostVisible ? undefined : owner?.context));
    return source && target && source !== target ? [source, target] : undefined;
  }

  /**
   * The driver refuses a copy of freed memory, except a pool's. This copy succeeded, so any other freed address must
   * have been reused as ordinary host memory.
   */
  private endAt(
    touches: Touches,
    address: number,
    pitch: number,
    layerPitch: number,
    call: string,
    onDevice: RegExp,
  ): End {
    let owner = address === 0 ? undefined : touches.ownerOf(address);
    const isKnown = owner && (!owner.isFreed || owner.isHeld || owner.parent || owner.kind === "async");
    if (address !== 0 && !isKnown)
      owner = onDevice.test(call) ? this.memory.variablesAt(address) : this.memory.knownVariablesAt(address);
    return { address, pitch, layerPitch, owner };
  }

  /**
   * A download to pageable memory is modelled as a copy into a sink, since a copy may carry undefined bytes and a read
   * may not. Each lane has its own sink, so that downloads never race there.
   */
  private sinkOf(lane: string): string {
    const known = this.sinks.get(lane);
    if (known) return known;
    const id = this.plan.newName("pageable");
    // "pinned" is the kind of host memory that may be freed while work on it is pending.
    this.plan.add({ op: "alloc", id, bytes: SINK_BYTES, kind: "pinned", foreign: true, site: "" });
    this.sinks.set(lane, id);
    return id;
  }
}

const offsetOf = ({ address, layerPitch, owner }: End, layer: number): number =>
  address - owner!.start + layer * layerPitch;

/** As "API synchronization behavior" in CUDA's manual has it. */
function waitOf(from: Owner | undefined, to: Owner | undefined): Transfer["waits"] {
  if (!to || to.isHostVisible || from?.isHostVisible) return "after";
  return from ? "never" : "before";
}

function fits({ address, pitch, layerPitch, owner }: End, bytes: number, rows: number, layers: number): boolean {
  if (!owner || (rows > 1 && pitch < bytes) || (pitch === bytes ? 1 : rows) * layers > MOST_RUNS) return false;
  return address + (layers - 1) * layerPitch + (rows - 1) * pitch + bytes <= owner.end;
}

function addEnd(touches: Touches, kind: AccessKind, end: End, bytes: number, rows: number, layers: number): void {
  if (!end.owner) return;
  if (rows === 1 && layers === 1) return touches.add(kind, end.address, end.address + bytes);
  const first = { kind, start: end.address, end: end.address + bytes };
  for (const each of repeated(repeated([first], rows, end.pitch), layers, end.layerPitch)) {
    touches.add(each.kind, each.start, each.end);
  }
}
