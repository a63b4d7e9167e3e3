// Pitched fills and copies: equally long rows, with bytes between them that are not touched.
import { byteLengthOf, type Dtype } from "../../core/dtypes/dtypes.js";
import { isOnHost, NO_SPANS, type Span } from "../../core/simulator/index.js";
import { InputError, requireWhole } from "../../core/support/index.js";
import type { StreamOption } from "../execution/stream.js";
import type { Runtime } from "../session/runtime.js";
import { streamField } from "../session/scheduler.js";
import { isUsable } from "./access.js";
import { store } from "./host-transfers.js";
import { viewOf } from "./lifetime.js";
import { fill, memsetOf, type Pattern, repeated } from "./stream-work.js";

/** The largest pitch that the driver accepts. */
const MAX_PITCH_BYTES = 2 ** 31 - 1;

interface RowOptions extends StreamOption {
  /** Touches only `rows` rows of `rowLength` elements each. Give both or neither. The first row starts at element 0. */
  rows?: number;
  rowLength?: number;
}

export interface FillOptions extends RowOptions {
  /** From the start of one row to that of the next, in elements. The default is `rowLength`. */
  pitch?: number;
}

export interface CopyFromOptions extends RowOptions {
  /** From the start of one row to that of the next, in elements. The default is `rowLength`. */
  fromPitch?: number;
  toPitch?: number;
}

/** The shape of a pitched fill or copy. `bytes` is the length of one row, and the pitches are in bytes too. */
interface Rows {
  readonly rows: number;
  readonly bytes: number;
  readonly pitches: readonly number[];
}

export function rowsOf(dtype: Dtype, options: RowOptions, pitches: Record<string, number | undefined>): Rows {
  const { rows, rowLength } = options;
  if (rows === undefined || rowLength === undefined)
    throw new InputError("A pitched fill or copy needs both rows and rowLength.");
  requireWhole("rows", rows);
  requireWhole("rowLength", rowLength);
  const bytesOfPitch = ([name, pitch = rowLength]: [string, number | undefined]): number => {
    requireWhole(name, pitch);
    if (pitch < rowLength) throw new InputError(`${name} is ${pitch}, which is less than a rowLength of ${rowLength}.`);
    const bytes = byteLengthOf(dtype, rows > 1 ? pitch : rowLength);
    if (rows > 1 && bytes > MAX_PITCH_BYTES)
      throw new InputError(`${name} is ${bytes} bytes, and must be under 2 GiB.`);
    byteLengthOf("u8", rows * bytes);
    return bytes;
  };
  return { rows, bytes: byteLengthOf(dtype, rowLength), pitches: Object.entries(pitches).map(bytesOfPitch) };
}

const extentOf = ({ rows, bytes }: Rows, pitch: number): number => rows && bytes && (rows - 1) * pitch + bytes;

export function copyRows(
  { scheduler }: Runtime,
  from: Span,
  to: Span,
  shape: Rows,
  stream: string,
  toOffset?: number,
): boolean {
  const { rows, bytes, pitches } = shape;
  const [fromPitch, toPitch] = pitches;
  const ends = { from: from.name, to: to.name, toOffset };
  const op = { op: "copy", ...ends, bytes, rows, fromPitch, toPitch, stream: streamField(stream) } as const;
  return scheduler.enqueue(op, stream, { reads: [from], writes: [to] });
}

/** Without a stream, the host fills its own memory at once. */
export function fillRows(runtime: Runtime, target: Span, pattern: Pattern, shape: Rows, given?: string): void {
  const { session, scheduler } = runtime;
  const { rows, bytes, pitches } = shape;
  const [pitch] = pitches;
  const stream = given ?? runtime.stream;
  const isAtOnce = given === undefined && isOnHost(target.memory.kind);
  const memset = memsetOf(pattern);
  if (memset && !isAtOnce) {
    const op = { op: "fill", to: target.name, ...memset, bytes, rows, pitch, stream: streamField(stream) } as const;
    return void scheduler.enqueue(op, stream, { reads: NO_SPANS, writes: [target] });
  }
  // The fill takes several ops from here on, so check the bounds of the whole before the first one runs.
  const extent = viewOf(session, target, 0, extentOf(shape, pitch));
  if (!isUsable(extent) || extent.bytes === 0) return;
  if (isAtOnce) {
    const source = { array: repeated(pattern, bytes), dtype: "u8" } as const;
    for (let row = 0; row < rows; row++)
      if (!store(runtime, { target, offset: row * pitch, bytes }, source, stream)) return;
    return;
  }
  let ran = fill(runtime, viewOf(session, target, 0, bytes), pattern, stream);
  for (let filled = 1; ran && filled < rows; filled *= 2) {
    const more = { rows: Math.min(filled, rows - filled), bytes, pitches: [pitch, pitch] };
    ran = copyRows(runtime, target, target, more, stream, filled * pitch);
  }
}
