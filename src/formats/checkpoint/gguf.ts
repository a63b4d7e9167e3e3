// A GGUF file is "GGUF", a version, two counts, the metadata, the tensors' descriptions, padding, and then the data.
// @huggingface/gguf is used only to cross-check this reader in tests: it reads zeros past the end of a truncated file,
// and always decodes the whole vocabulary.
import { arithmetic } from "../../core/layout/arithmetic.js";
import { measureTensor } from "../../core/layout/layout.js";
import {
  aboutToUseHeap,
  count,
  InputError,
  LimitError,
  orElse,
  quote,
  requirePowerOfTwo,
} from "../../core/support/index.js";
import {
  byDataOrder,
  checkDimensions,
  type Checkpoint,
  type CheckpointTensor,
  checkTensorCount,
  TENSOR_HEAP_BYTES,
} from "./checkpoint.js";
import { cutOff, type RandomAccessFile } from "./files.js";
import { GgufCursor } from "./gguf-cursor.js";
import { ggufType } from "./storage-types.js";

const DEFAULT_ALIGNMENT = 32;
const MAX_NAME_BYTES = 65_535;
const MAX_KEYS = 100_000;
const MAX_NESTED_ARRAYS = 100_000;
const MAX_ARRAY_DEPTH = 16;

const STRING = 8;
const ARRAY = 9;
/** By type: u8, i8, u16, i16, u32, i32, f32, bool, string, array, u64, i64, f64. */
const VALUE_BYTES = [1, 1, 2, 2, 4, 4, 4, 1, undefined, undefined, 8, 8, 8];
const INTEGER_TYPES = [0, 1, 2, 3, 4, 5, 10, 11];

async function readVersion(cursor: GgufCursor): Promise<void> {
  await cursor.need(8);
  cursor.skip(4);
  // The file does not state its byte order. But a version is small, so its first two bytes are 0 only if big-endian.
  cursor.littleEndian = cursor.unsigned(2) !== 0;
  cursor.position -= 2;
  const version = cursor.unsigned(4);
  if (version < 1 || version > 3)
    throw new InputError(`This is GGUF version ${version}, and memtwin reads versions 1 to 3.`);
  cursor.countBytes = version === 1 ? 4 : 8;
}

/** The metadata's whole numbers. Everything else is skipped unread. Of two equal keys, the last counts. */
async function readIntegers(cursor: GgufCursor, keys: number): Promise<Map<string, number>> {
  if (keys > MAX_KEYS) throw new LimitError(`The metadata has more than the limit of ${count(MAX_KEYS, "key")}.`);
  let nestedArrays = 0;

  async function skipValues(type: number, length: number, depth: number): Promise<void> {
    const valueBytes = VALUE_BYTES[type];
    if (valueBytes) return cursor.skip(length * valueBytes);
    if (type !== STRING && type !== ARRAY) {
      throw new InputError(
        `The header is damaged: before byte ${cursor.position} it has a value of the unknown type ${type}.`,
      );
    }
    cursor.expect(length * cursor.countBytes);
    if (type === ARRAY && depth > 0 && (depth > MAX_ARRAY_DEPTH || (nestedArrays += length) > MAX_NESTED_ARRAYS)) {
      throw new LimitError(
        `The metadata is over the limit of ${count(MAX_NESTED_ARRAYS, "array")} in arrays, ${MAX_ARRAY_DEPTH} deep.`,
      );
    }
    const headBytes = cursor.countBytes + (type === ARRAY ? 4 : 0);
    for (let index = 0; index < length; index++) {
      // A vocabulary has too many strings to await each one.
      if (!cursor.has(headBytes)) await cursor.need(headBytes);
      if (type === STRING) cursor.skip(cursor.count());
      else await skipValues(cursor.unsigned(4), cursor.count(), depth + 1);
    }
  }

  const decoder = new TextDecoder();
  const integers = new Map<string, number>();
  for (let index = 0; index < keys; index++) {
    const key = decoder.decode(await cursor.name(MAX_NAME_BYTES));
    aboutToUseHeap(2 * key.length);
    const type = (await cursor.need(4)).unsigned(4);
    const integerBytes = INTEGER_TYPES.includes(type) && VALUE_BYTES[type];
    if (integerBytes) integers.set(key, (await cursor.need(integerBytes)).unsigned(integerBytes));
    else if (key === "general.alignment") throw new InputError("The file's general.alignment is not a whole number.");
    else await skipValues(type, 1, 0);
  }
  return integers;
}

/** The returned `fileOffset` is relative to the start of the data; the caller makes it relative to the file. */
async function readTensor(cursor: GgufCursor, decoder: TextDecoder): Promise<CheckpointTensor> {
  const encodedName = await cursor.name(MAX_NAME_BYTES);
  aboutToUseHeap(TENSOR_HEAP_BYTES + 2 * encodedName.length);
  const name = orElse(() => decoder.decode(encodedName), null);
  if (name === null)
    throw new InputError(`The header is damaged: the tensor name before byte ${cursor.position} is not UTF-8.`);
  const dimensions = (await cursor.need(4)).unsigned(4);
  checkDimensions(name, dimensions);
  await cursor.need(dimensions * cursor.countBytes + 12);
  const shape = Array.from({ length: dimensions }, () => cursor.count());
  const code = cursor.unsigned(4);
  const storage = ggufType(code);
  if (!storage)
    throw new InputError(
      `${quote(name)} has an unsupported dtype, ggml type ${code}, whose size memtwin does not know.`,
    );
  if ((shape[0] ?? 1) % storage.blockElements !== 0) {
    throw new InputError(
      `The rows of ${quote(name)} are not whole ${storage.name} blocks of ${storage.blockElements} elements.`,
    );
  }
  const { bytes } = measureTensor(name, shape, storage);
  return { name, dtype: storage.name, shape, bytes, fileOffset: cursor.unsigned(8), storage };
}

/** `parts` is how many files the whole model has. */
export async function readGguf(file: RandomAccessFile): Promise<Checkpoint & { parts: number }> {
  const cursor = new GgufCursor(file);
  await readVersion(cursor);
  const tensorCount = (await cursor.need(2 * cursor.countBytes)).count();
  checkTensorCount(tensorCount);
  const integers = await readIntegers(cursor, cursor.count());
  const alignment = integers.get("general.alignment") ?? DEFAULT_ALIGNMENT;
  requirePowerOfTwo("The file's general.alignment", alignment);

  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  const tensors: CheckpointTensor[] = [];
  while (tensors.length < tensorCount) tensors.push(await readTensor(cursor, decoder));
  tensors.sort(byDataOrder);

  const dataStart = arithmetic().alignUp(cursor.position, alignment);
  const names = new Set<string>();
  let end = dataStart;
  for (const [index, tensor] of tensors.entries()) {
    const name = quote(tensor.name);
    if (names.has(tensor.name)) throw new InputError(`Two tensors are named ${name}.`);
    names.add(tensor.name);
    if (!Number.isSafeInteger(tensor.fileOffset) || tensor.fileOffset % alignment !== 0) {
      throw new InputError(
        `The header is damaged: the offset of ${name} is too large, or off the file's alignment of ${alignment}.`,
      );
    }
    tensor.fileOffset += dataStart;
    if (!cursor.littleEndian) tensor.bigEndian = true;
    if (tensor.fileOffset < end)
      throw new InputError(`The data of ${name} overlaps that of ${quote(tensors[index - 1].name)}.`);
    end = tensor.fileOffset + tensor.bytes;
  }
  if (tensors.length > 0 && end > file.size) throw cutOff(file.size, end);
  return { format: "gguf", tensors, warnings: [], parts: integers.get("split.count") ?? 1 };
}
