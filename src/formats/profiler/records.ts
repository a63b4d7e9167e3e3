import { aboutToUseHeap, InputError } from "../../core/support/index.js";
import { MAX_BYTES } from "../../core/wasm/generated/snapshot.js";
import { checkedAddress, narrowedAddress } from "../snapshot/addresses.js";
import { type EventFields, Field } from "./event-fields.js";
import { type Scope, scopeOf } from "./frames.js";
import { FIRST_ROWS, Table } from "./table.js";

type Category = Parameters<typeof scopeOf>[0] | "kernel" | "other";

const CATEGORIES = new Map<string, Category>([
  ["cpu_op", "operator"],
  ["operator", "operator"],
  ["user_annotation", "annotation"],
  ["python_function", "python"],
  ["kernel", "kernel"],
  ["gpu_memcpy", "kernel"],
  ["memcpy", "kernel"],
]);
/** In c10::DeviceType. */
const [CPU, CUDA, HIP, XPU] = [0, 1, 6, 12];
const MAX_DEVICE = 127;
const NAME_BYTES = 256;

const doubles = (): Float64Array => new Float64Array(FIRST_ROWS);
const integers = (): Int32Array => new Int32Array(FIRST_ROWS);

/** What is kept of a trace's events, in the file's order. Times are in microseconds. */
export class Records {
  /** `bytes` is negative for a free, and `address` is NaN for a request that failed. */
  readonly memory = new Table(
    {
      time: doubles(),
      thread: integers(),
      device: integers(),
      address: doubles(),
      bytes: doubles(),
      allocated: doubles(),
      reserved: doubles(),
    },
    "memory event",
    2 ** 25,
  );
  /** `scope` is an index into `scopes`. */
  readonly calls = new Table(
    { start: doubles(), end: doubles(), thread: integers(), scope: integers(), externalId: integers() },
    "operator and Python call",
    2 ** 26,
  );
  /** `externalId` is that of the operator that launched the kernel. */
  readonly kernels = new Table({ externalId: integers(), stream: integers() }, "kernel", 2 ** 26);
  readonly scopes: Scope[] = [];
  hasCpuMemory = false;
  /** The device type of a memory event that was ignored, other than the CPU. */
  otherDeviceType: number | undefined;
  isXpu = false;
  private readonly categories = new Map<number, Category>();
  private readonly scopeIds = {
    operator: new Map<number, number>(),
    annotation: new Map<number, number>(),
    python: new Map<number, number>(),
  };
  private readonly processOfDevice: number[] = [];

  take(event: EventFields): void {
    if (!event.has(Field.dur)) {
      this.takeMemory(event);
      return;
    }
    const id = event.idOf(Field.cat);
    if (!this.categories.has(id))
      this.categories.set(id, CATEGORIES.get(event.text(Field.cat).toLowerCase()) ?? "other");
    const category = this.categories.get(id)!;
    if (category === "kernel") this.takeKernel(event);
    else if (category !== "other") this.takeCall(event, category);
  }

  private takeKernel(event: EventFields): void {
    // NCCL works on streams of its own, in memory that was allocated on the caller's.
    if (!event.has(Field.stream) || event.startsWith(Field.name, "nccl")) return;
    const row = this.kernels.addRow();
    this.kernels.columns.externalId[row] = externalIdOf(event);
    this.kernels.columns.stream[row] = event.number(Field.stream);
  }

  private takeCall(event: EventFields, category: keyof Records["scopeIds"]): void {
    if (category === "python" && event.startsWith(Field.name, "<built-in")) return;
    const name = event.idOf(Field.name);
    let scope = this.scopeIds[category].get(name);
    if (scope === undefined) {
      const text = event.text(Field.name);
      aboutToUseHeap(NAME_BYTES + 4 * text.length);
      this.scopeIds[category].set(name, (scope = this.scopes.push(scopeOf(category, text)) - 1));
    }
    const start = event.number(Field.ts);
    const end = start + event.number(Field.dur);
    if (!Number.isFinite(end)) throw damaged("an operator has no time");
    const row = this.calls.addRow();
    const { columns } = this.calls;
    columns.start[row] = start;
    columns.end[row] = end;
    columns.thread[row] = event.idOf(Field.tid);
    columns.scope[row] = scope;
    columns.externalId[row] = externalIdOf(event);
  }

  private takeMemory(event: EventFields): void {
    const failed = event.startsWith(Field.name, "[OutOfMemory]");
    if (!failed && !event.startsWith(Field.name, "[memory]")) return;
    const [type, device] = [event.number(Field["Device Type"]), event.number(Field["Device Id"])];
    if (!Number.isInteger(type)) throw damaged("a memory event has no device type");
    if (type !== CUDA && type !== HIP && type !== XPU) {
      if (type === CPU) this.hasCpuMemory = true;
      else this.otherDeviceType = type;
      return;
    }
    if (!(Number.isInteger(device) && device >= 0 && device <= MAX_DEVICE))
      throw damaged("a memory event has no device");
    if (!event.has(Field["Total Allocated"]) || !event.has(Field["Total Reserved"])) {
      throw new InputError(
        "The trace's memory events have no Total Allocated or Total Reserved. Profile with PyTorch 1.10 or newer.",
      );
    }
    if ((this.processOfDevice[device] ??= event.idOf(Field.pid)) !== event.idOf(Field.pid)) {
      throw new InputError(
        `The trace holds memory events of several processes on device ${device}, as a merged one does. Give each process's own trace.`,
      );
    }
    this.isXpu ||= type === XPU;
    const row = this.memory.addRow();
    const { columns } = this.memory;
    if (!Number.isFinite((columns.time[row] = event.number(Field.ts)))) throw damaged("a memory event has no time");
    columns.thread[row] = event.idOf(Field.tid);
    columns.device[row] = device;
    columns.address[row] = failed ? NaN : addressOf(event);
    columns.bytes[row] = failed
      ? size(Math.min(event.number(Field.Bytes), MAX_BYTES))
      : size(event.number(Field.Bytes), -MAX_BYTES);
    columns.allocated[row] = size(event.number(Field["Total Allocated"]));
    columns.reserved[row] = size(event.number(Field["Total Reserved"]));
  }
}

function damaged(cause: string): InputError {
  return new InputError(`The profiler trace is damaged: ${cause}. Export it again.`);
}

function size(bytes: number, least = 0): number {
  if (Number.isInteger(bytes) && bytes >= least && bytes <= MAX_BYTES) return bytes;
  throw damaged("a memory event has a size that is no whole number up to 2^50");
}

/** The profiler writes addresses as signed numbers, so XPU's are negative. */
function addressOf(event: EventFields): number {
  const address = event.number(Field.Addr);
  if (!Number.isInteger(address)) throw damaged("a memory event has no address");
  if (Number.isSafeInteger(address) && address >= 0) return address;
  const text = event.text(Field.Addr);
  return checkedAddress(/^-?\d{1,20}$/.test(text) ? narrowedAddress(BigInt.asUintN(64, BigInt(text))) : address);
}

function externalIdOf(event: EventFields): number {
  return event.number(event.has(Field["External id"]) ? Field["External id"] : Field["external id"]);
}
