import { InputError, LimitError } from "../../core/support/index.js";
import { type DeviceTrace, type Snapshot, TRACE_ACTION } from "../../pytorch/snapshot.js";
import { type ByteSource, chunksOf, decompressed, peek } from "../../core/io/byte-source.js";
import { textChunksOf } from "../../core/io/text-source.js";
import { Key } from "../../core/wasm/generated/snapshot.js";
import { kindOfHead, SNIFFED_BYTES } from "../head.js";
import { type ChunkParser, feed } from "../pickle/feed.js";
import { Unpickler } from "../pickle/unpickler.js";
import { damaged } from "../pickle/value-stack.js";
import { XPU_BASE } from "./addresses.js";
import { annotator } from "./annotations.js";
import { EventRows, SnapshotFolder } from "./folder.js";
import { JsonParser } from "./json-parser.js";
import { segmentsByDevice } from "./segments.js";
import { recordedConfig, recordedSettings, recordedVariable } from "./settings.js";
import { versionsShownBy } from "./versions.js";

export interface ReadSnapshotOptions {
  /** Called as the source is read, with its bytes so far, counted before any unpacking. */
  onProgress?: (bytesRead: number) => void;
}

const HEAD_BYTES = 64;
const LATE_FIELDS = ["compile_context", "user_metadata"] as const;
const MAX_DEVICES = 1024;
const PICKLE_PROTO = 0x80;

function notASnapshot(what: string): InputError {
  return new InputError(
    `This is not a PyTorch memory snapshot: ${what}. Give the file that torch.cuda.memory._dump_snapshot() writes, or a profiler's trace.`,
  );
}

/** Says which parser to use, or what else the file seems to be. */
function formatOf(head: Uint8Array): "pickle" | "json" | "encoded json" {
  if (head.length === 0) throw notASnapshot("the file is empty");
  const text = String.fromCharCode(...head.subarray(0, HEAD_BYTES));
  if (text.slice(8, 10) === '{"' && text[7] === "\0")
    throw notASnapshot("it is a safetensors file, for memtwin layout");
  if (head[0] === PICKLE_PROTO) return "pickle";
  if (/^\s*(?:[[{](?!\0)|$)/.test(text)) return "json";
  if (/^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*(?:[[{]|$)/.test(text) && /[^\0]/.test(text)) return "encoded json";
  if (text.startsWith("PK")) throw notASnapshot("it is a zip archive, such as torch.save() writes");
  if (text.startsWith("GGUF")) throw notASnapshot("it is a GGUF file, for memtwin layout");
  if (/^\s*</.test(text)) throw notASnapshot("it is a web page");
  if (text.startsWith("version https://git-lfs")) throw notASnapshot("it is a Git LFS pointer; run git lfs pull");
  if (/^(?:\(dp|\(lp|\}q|\]q|c[\w.]+\n\w+\n)/.test(text)) throw notASnapshot("it is a pickle of protocol 0 or 1");
  throw notASnapshot("it is neither a pickle nor JSON");
}

/** Reports progress after each unpacked chunk, since a few bytes of gzip can unpack to a great deal. */
async function* unpacked(source: ByteSource, onProgress?: (bytesRead: number) => void): AsyncGenerator<Uint8Array> {
  let bytesRead = 0;
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of chunksOf(source)) {
      bytesRead += chunk.length;
      yield chunk;
    }
  }
  for await (const chunk of decompressed(counted())) {
    onProgress?.(bytesRead);
    yield chunk;
  }
}

async function* asUtf8(source: ByteSource): AsyncGenerator<Uint8Array> {
  const encoder = new TextEncoder();
  for await (const text of textChunksOf(source)) yield encoder.encode(text);
}

function isOnXpu({ segments, events }: DeviceTrace): boolean {
  return (segments.at(-1)?.address ?? events.address[events.action.indexOf(TRACE_ACTION.alloc)]) >= XPU_BASE;
}

function snapshotOf(folder: SnapshotFolder): Snapshot {
  folder.values.hotLoops.finishEvents();
  const root = folder.values.valueAt(0);
  // `torch.cuda.memory_snapshot()` gives the segments alone.
  const isSegmentList = Array.isArray(root) && root.every((item) => item instanceof Map && item.has("total_size"));
  const parts = isSegmentList ? new Map([["segments", root]]) : root instanceof Map ? root : new Map();
  if (parts.has("traceEvents"))
    throw notASnapshot("it is a profiler trace that does not start as export_chrome_trace() writes one");
  if (parts.has("memtwin")) throw notASnapshot("it is a plan, for memtwin run");
  if (!parts.has("segments")) throw notASnapshot('it has no "segments"');

  const segments = segmentsByDevice(parts.get("segments"), folder);
  const traces: unknown = parts.get("device_traces") ?? [];
  const isTrace = (trace: unknown): boolean =>
    trace instanceof EventRows || (Array.isArray(trace) && trace.length === 0);
  if (!Array.isArray(traces) || !traces.every(isTrace)) throw damaged("its device_traces are not lists of events");
  const numbers = new Set([...segments.keys(), ...[...traces.keys()].filter((device) => traces[device].length > 0)]);
  if (numbers.size > MAX_DEVICES) throw new LimitError(`The file is over the limit of ${MAX_DEVICES} devices.`);
  const annotationsOf = annotator(folder.marks);
  const devices = [...numbers]
    .sort((a, b) => a - b)
    .map((device) => {
      const { time, ...events } = folder.eventsOf(
        traces[device] instanceof EventRows ? traces[device] : new EventRows(),
      );
      return { device, events, segments: segments.get(device) ?? [], annotations: annotationsOf(device, time) };
    });
  const eventFields = LATE_FIELDS.filter((field) => folder.values.hotLoops.eventsHave(Key[field]));
  const settings: unknown = parts.get("allocator_settings");
  return {
    devices,
    settings: recordedSettings(settings),
    variable: { name: recordedVariable(settings), value: recordedConfig(settings) },
    streams: [...folder.streams.keys()],
    pools: [...folder.pools.keys()],
    stacks: folder.stackTable(),
    unknownActions: [...folder.unknownActions],
    fromXpu: devices.some(isOnXpu),
    versions: versionsShownBy(parts, devices, eventFields),
  };
}

async function parseAll(parser: ChunkParser, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  await feed(parser, chunks);
  if (parser.done) return;
  throw new InputError(
    "The file is cut off: it ends in the middle of its data. Copy it again, or let the dump finish before the process exits.",
  );
}

async function readProfile(chunks: AsyncIterable<Uint8Array>): Promise<Snapshot> {
  // Loading it late keeps a page's first script small.
  const { ChromeTraceParser, Records, snapshotOfProfile } = await import("../profiler/index.js");
  const records = new Records();
  await parseAll(new ChromeTraceParser((event) => records.take(event)), chunks);
  return snapshotOfProfile(records);
}

/**
 * Reads a PyTorch memory snapshot, pickle or JSON, or a trace of PyTorch's profiler, gzipped or not, as it streams in.
 * It runs nothing from the file.
 */
export async function readSnapshot(source: ByteSource, options: ReadSnapshotOptions = {}): Promise<Snapshot> {
  const { head, all } = await peek(unpacked(source, options.onProgress), SNIFFED_BYTES);
  try {
    const format = formatOf(head);
    const chunks = format === "encoded json" ? asUtf8(all) : all;
    if (kindOfHead(head) === "profile") return await readProfile(chunks);
    const folder = new SnapshotFolder();
    await parseAll(format === "pickle" ? new Unpickler(folder.values) : new JsonParser(folder.values), chunks);
    return snapshotOf(folder);
  } finally {
    // A generator that has not started ignores `return`, and would leave the source open.
    await all.next().catch(() => undefined);
    await all.return(undefined);
  }
}
