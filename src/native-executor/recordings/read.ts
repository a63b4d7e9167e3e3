import type { ByteSource } from "../../core/io/byte-source.js";
import { textChunksOf } from "../../core/io/text-source.js";
import { count, InputError, LimitError, onLine, orElse } from "../../core/support/index.js";
import {
  emptyRecordedPlan,
  keyOf,
  type RecordedGpu,
  type RecordedPlan,
  RECORDING_VERSION,
  type Recording,
} from "./format.js";

const MAX_LINE_LENGTH = 2 ** 20;
const MAKE_ANOTHER = "Make it again with `memtwin diff --record`.";

type Entry = Record<string, unknown>;

const isText = (value: unknown): value is string => typeof value === "string";
const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const matches = (value: unknown, pattern: RegExp): value is string => isText(value) && pattern.test(value);
const isDigest = (value: unknown): value is string => matches(value, /^[0-9a-f]{64}$/);
const damaged = (): InputError => new InputError(`This line of the recording is damaged. ${MAKE_ANOTHER}`);

const entryOf = (text: string): Entry => orElse(() => Object(JSON.parse(text)) as Entry, {});

function gpuOf(header: Entry): RecordedGpu {
  const { memtwinRecording: version, gpu: name, computeCapability, cudaVersion, driverVersion } = header;
  if (version === undefined) {
    throw new InputError(`This is not a recording, whose first line starts with {"memtwinRecording":1.`);
  }
  if (isCount(version) && version > RECORDING_VERSION) {
    throw new InputError(
      `This recording has version ${version}, and this memtwin reads ${RECORDING_VERSION}. Update memtwin.`,
    );
  }
  if (version !== RECORDING_VERSION || !isText(name) || !isText(computeCapability) || !isText(cudaVersion))
    throw damaged();
  if (driverVersion !== undefined && !isText(driverVersion)) throw damaged();
  return { name, computeCapability, cudaVersion, driverVersion };
}

function addTo(plan: RecordedPlan, { op, address, error, of, offset, bytes, hex, digest }: Entry): void {
  if (isCount(op) && matches(address, /^0x[0-9a-f]{1,16}$/)) return void plan.addresses.set(op, BigInt(address));
  if (isCount(op) && isText(error)) return void (plan.failure = { op, message: error });
  if (!(isCount(of) || isText(of)) || !isCount(offset) || !isCount(bytes)) throw damaged();
  const question = { of, offset, bytes };
  if (matches(hex, /^[0-9a-f]*$/) && hex.length === 2 * bytes) plan.pieces.set(keyOf(question), { ...question, hex });
  else if (isDigest(digest)) plan.pieces.set(keyOf(question), { ...question, digest });
  else throw damaged();
}

/** Each line that is not blank, with its number. */
async function* linesOf(source: ByteSource): AsyncGenerator<[text: string, line: number]> {
  let unfinished = "";
  let line = 1;
  const checked = (text: string): string => {
    if (text.length <= MAX_LINE_LENGTH) return text;
    const limit = count(MAX_LINE_LENGTH, "character");
    throw new LimitError(`The line is over a recording's limit of ${limit}.`, { line });
  };
  for await (const chunk of textChunksOf(source)) {
    const texts = (unfinished + chunk).split("\n");
    unfinished = texts.pop()!;
    for (const text of texts) {
      if (checked(text).trim() !== "") yield [text.trim(), line];
      line++;
    }
    checked(unfinished);
  }
  if (unfinished.trim() !== "") yield [unfinished.trim(), line];
}

/** Reads a recording, gzipped or not. Throws an `InputError` with the line at fault. */
export async function readRecording(source: ByteSource): Promise<Recording> {
  let gpu: RecordedGpu | undefined;
  const plans: RecordedPlan[] = [];
  let ended = false;
  for await (const [text, line] of linesOf(source)) {
    const entry = entryOf(text);
    try {
      if (ended)
        throw new InputError("The recording goes on after its end. Two cannot be joined: record the plans together.");
      if (!gpu) gpu = gpuOf(entry);
      else if (entry.end === true) ended = true;
      else if (isText(entry.plan) && isDigest(entry.planDigest))
        plans.push(emptyRecordedPlan(entry.plan, entry.planDigest));
      else if (plans.length === 0) throw damaged();
      else addTo(plans.at(-1)!, entry);
    } catch (error) {
      throw onLine(error, line);
    }
  }
  if (!gpu || !ended) throw new InputError(`The recording is ${gpu ? "cut off" : "empty"}. ${MAKE_ANOTHER}`);
  return { gpu, plans };
}

/** Whether the source starts as a recording of any version does. */
export async function isRecording(source: ByteSource): Promise<boolean> {
  try {
    for await (const [text] of linesOf(source)) return "memtwinRecording" in entryOf(text);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  return false;
}
