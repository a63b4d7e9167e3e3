// A recording is JSON Lines:
//
//   {"memtwinRecording":1,"gpu":…,"computeCapability":…,"cudaVersion":…,"driverVersion":…}
//   {"plan":…,"planDigest":…}                      starts each plan, and is followed by any of these:
//   {"op":2,"address":"0x7f…"}                     where the driver put the allocation of the plan's second op
//   {"of":7,"offset":0,"bytes":4,"hex":…}          a piece of a read or, with a name in `of`, of a buffer at the end;
//   {"of":"a","offset":0,"bytes":4096,"digest":…}  a long one has its SHA-256
//   {"op":9,"error":…}                             the driver failed here
//   {"end":true}                                   shows that the file is whole
import type { Plan } from "../../core/plan/reader.js";
import { formatAddress } from "../../core/support/hex.js";
import { isJsonObject } from "../../core/support/index.js";
import type { Question } from "../compare/witness.js";
import type { GpuInfo } from "../gpu-info.js";
import { createSha256 } from "../sha256.js";

export const RECORDING_VERSION = 1;

export type RecordedGpu = Pick<GpuInfo, "name" | "computeCapability" | "cudaVersion" | "driverVersion">;
export type Piece = Question & ({ readonly hex: string } | { readonly digest: string });

export interface RecordedPlan {
  /** Only for display. A plan is looked up by its digest. */
  readonly name: string;
  readonly digest: string;
  /** By op, counted from 1. */
  readonly addresses: Map<number, bigint>;
  /** By `keyOf`. */
  readonly pieces: Map<string, Piece>;
  failure?: { readonly op: number; readonly message: string };
}

export interface Recording {
  readonly gpu: RecordedGpu;
  readonly plans: readonly RecordedPlan[];
}

export const keyOf = ({ of, offset, bytes }: Question): string => JSON.stringify([of, offset, bytes]);

export function emptyRecordedPlan(name: string, digest: string): RecordedPlan {
  return { name, digest, addresses: new Map(), pieces: new Map() };
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)));
}

/** Covers what a plan does, and not how its file is laid out: line ends, blank lines, the order of fields, `site`. */
export function planDigest({ header, steps }: Plan): string {
  const hash = createSha256();
  for (const value of [header, ...steps.map(({ op }) => op)]) {
    hash.update(`${JSON.stringify({ ...value, site: undefined, memtwin: undefined }, withSortedKeys)}\n`);
  }
  return hash.digest("hex");
}

function* entriesOf({ gpu, plans }: Recording): Generator<object> {
  const { name, computeCapability, cudaVersion, driverVersion } = gpu;
  yield { memtwinRecording: RECORDING_VERSION, gpu: name, computeCapability, cudaVersion, driverVersion };
  for (const { name: plan, digest, addresses, pieces, failure } of plans) {
    yield { plan, planDigest: digest };
    for (const [op, address] of addresses) yield { op, address: formatAddress(address) };
    yield* pieces.values();
    if (failure) yield { op: failure.op, error: failure.message };
  }
  yield { end: true };
}

export function recordingText(recording: Recording): string {
  return Array.from(entriesOf(recording), (entry) => `${JSON.stringify(entry)}\n`).join("");
}
