// RMM's logging_resource_adaptor writes Thread,Time,Action,Pointer,Size,Stream. It logs an allocation after making it
// and a free before doing it, so the order of the rows is sound even with many threads, and Time is not needed.
import {
  countedNote,
  numberRepeatedIds,
  type OpenLifetime,
  requireRoomAfter,
  streamNumbering,
  type Workload,
} from "../../core/lifetimes/workload.js";
import { InputError, quote } from "../../core/support/index.js";
import { columnName, type RowReader } from "./table.js";
import { wholeNumberIn } from "./whole-number.js";

export const RMM_COLUMNS = ["action", "pointer", "size"];
const ACTIONS = ["allocate", "free", "allocate failure"];
const NULL = "0x0";

export function isRmmHeader(header: readonly string[]): boolean {
  const names = header.map(columnName);
  return (names.includes("action") || names.includes("pointer")) && !names.includes("id");
}

/** One spelling for each address. C libraries print a null pointer as "(nil)", "0" or "0x0". */
function addressIn(cell: string): string | undefined {
  if (cell === "(nil)") return NULL;
  const digits = /^(?:0x)?([\da-f]{1,16})$/i.exec(cell)?.[1];
  return digits && `0x${digits.replace(/^0+(?=.)/, "").toLowerCase()}`;
}

/** Pairs each free with its allocation. Time counts the rows from 1. */
class RmmRowReader implements RowReader<Workload> {
  private readonly columns: number[];
  private readonly fromBefore: OpenLifetime[] = [];
  private readonly logged: OpenLifetime[] = [];
  private readonly latestAt = new Map<string, OpenLifetime>();
  private readonly counts = { failed: 0, empty: 0, lostFrees: 0, strayFrees: 0, headers: 0 };
  private time = 0;
  /** Streams are numbered again at the end, when the blocks from before the log have gone to the front. */
  private readonly streamKeyOf = streamNumbering();

  constructor(private readonly header: readonly string[]) {
    const names = header.map(columnName);
    const missing = RMM_COLUMNS.find((name) => !names.includes(name));
    if (missing) throw new InputError(`This looks like an RMM log, but its header has no column ${quote(missing)}.`);
    this.columns = [...RMM_COLUMNS, "stream"].map((name) => names.indexOf(name));
  }

  row(cells: readonly string[]): void {
    const [actionCell, pointerCell, sizeCell, streamCell = "0"] = this.columns.map((at) => cells[at]);
    const action = actionCell.toLowerCase();
    if (action === "action") return void this.counts.headers++;
    if (!ACTIONS.includes(action)) {
      throw new InputError(`The action is ${quote(actionCell)}, but RMM logs only ${ACTIONS.map(quote).join(", ")}.`);
    }
    this.time++;
    // The size is not read: a failed request may have any size, such as a negative one that wrapped around.
    if (action === "allocate failure") return void this.counts.failed++;
    const pointer = addressIn(pointerCell);
    if (!pointer) throw new InputError(`The pointer is ${quote(pointerCell)}, which is no hexadecimal address.`);
    const bytes = wholeNumberIn(sizeCell, this.header[this.columns[2]], 0);
    // An empty allocation may have the same pointer as a real one, whose lifetime it must not affect.
    if (bytes === 0 || pointer === NULL) {
      if (action === "allocate") this.counts[bytes === 0 ? "empty" : "failed"]++;
      return;
    }

    const latest = this.latestAt.get(pointer);
    const wasLive = latest !== undefined && latest.end === undefined;
    if (wasLive) latest.end = this.time;
    if (action === "allocate") {
      if (wasLive) this.counts.lostFrees++;
      this.add(this.logged, { id: pointer, bytes, start: this.time }, streamCell);
    } else if (!latest) this.add(this.fromBefore, { id: pointer, bytes, start: 0, end: this.time }, streamCell);
    else if (!wasLive) this.counts.strayFrees++;
  }

  end(): Workload {
    const lifetimes = this.fromBefore.concat(this.logged);
    if (lifetimes.length === 0) throw new InputError("The RMM log has no allocation that got any memory.");
    const numberOf = streamNumbering();
    for (const lifetime of lifetimes) lifetime.stream = numberOf(lifetime.stream);
    const { failed, empty, lostFrees, strayFrees, headers } = this.counts;
    const notes = [
      ...countedNote(this.fromBefore.length, "block", "Live from the start: % from before the log."),
      ...countedNote(failed, "allocation", "Left out: % that failed."),
      ...countedNote(empty, "allocation", "Left out: % of 0 bytes."),
      ...countedNote(strayFrees, "free", "Left out: % of a pointer that was already free."),
      ...countedNote(lostFrees, "block", "Ended where the pointer is handed out again, with no free: %."),
      ...countedNote(headers, "time", "The header comes again %. All the parts are read as one run."),
    ];
    return { lifetimes: numberRepeatedIds(lifetimes), notes };
  }

  private add(list: OpenLifetime[], lifetime: OpenLifetime, streamCell: string): void {
    requireRoomAfter(this.fromBefore.length + this.logged.length);
    lifetime.stream = this.streamKeyOf(addressIn(streamCell) ?? streamCell);
    list.push(lifetime);
    this.latestAt.set(lifetime.id, lifetime);
  }
}

export const rmmRowReader = (header: readonly string[]): RowReader<Workload> => new RmmRowReader(header);
