// A safetensors file is a little-endian u64, a JSON header of that many bytes, and data that the tensors tile exactly.
import { type LayoutWarning, measureTensor } from "../../core/layout/layout.js";
import { aboutToUseHeap, count, describeValue, InputError, orElse, quote } from "../../core/support/index.js";
import {
  byDataOrder,
  checkDimensions,
  checkHeaderBytes,
  type Checkpoint,
  type CheckpointTensor,
  checkTensorCount,
  TENSOR_HEAP_BYTES,
} from "./checkpoint.js";
import { cutOff, type RandomAccessFile, readExactly } from "./files.js";
import { isJsonObject, parseJsonObject } from "./json.js";
import { safetensorsType } from "./storage-types.js";

const LENGTH_BYTES = 8;

function isRange(value: unknown): value is [number, number] {
  return (
    Array.isArray(value) &&
    value.length === 2 &&
    value.every(Number.isSafeInteger) &&
    0 <= value[0] &&
    value[0] <= value[1]
  );
}

function toTensor(name: string, entry: unknown, dataStart: number): CheckpointTensor {
  aboutToUseHeap(TENSOR_HEAP_BYTES);
  if (!isJsonObject(entry))
    throw new InputError(`The header's entry ${quote(name)} is ${describeValue(entry)}, not a tensor.`);
  const storage = safetensorsType(entry.dtype);
  if (!storage) throw new InputError(`${quote(name)} has the unsupported dtype ${describeValue(entry.dtype)}.`);
  const shape = entry.shape as number[];
  if (Array.isArray(shape)) checkDimensions(name, shape.length);
  const { bytes } = measureTensor(name, shape, storage);
  if (!isRange(entry.data_offsets))
    throw new InputError(`The data_offsets of ${quote(name)} are not a start and an end.`);
  const [start, end] = entry.data_offsets;
  if (end - start !== bytes) {
    throw new InputError(
      `${quote(name)} is ${storage.name} [${shape.join(", ")}], which takes ${count(bytes, "byte")}, ` +
        `but its data_offsets span ${count(end - start, "byte")}.`,
    );
  }
  return { name, dtype: storage.name, shape, bytes, fileOffset: dataStart + start, storage };
}

function checkTiling(tensors: CheckpointTensor[], dataStart: number, fileBytes: number): void {
  let end = dataStart;
  tensors.forEach(({ name, fileOffset, bytes }, index) => {
    if (fileOffset < end)
      throw new InputError(`The data of ${quote(name)} overlaps that of ${quote(tensors[index - 1].name)}.`);
    if (fileOffset > end) {
      throw new InputError(
        `There is a gap of ${count(fileOffset - end, "byte")} before ${quote(name)}; the format allows none.`,
      );
    }
    end += bytes;
  });
  if (end > fileBytes) throw cutOff(fileBytes, end);
  if (end < fileBytes) {
    throw new InputError(
      `The file goes on for ${count(fileBytes - end, "byte")} after its last tensor, so it is damaged.`,
    );
  }
}

function unalignedInFile(tensors: CheckpointTensor[]): LayoutWarning[] {
  const unaligned = tensors.filter(
    ({ bytes, fileOffset, storage }) => bytes > 0 && fileOffset % storage.alignBytes !== 0,
  );
  if (unaligned.length === 0) return [];
  const [{ name, fileOffset }] = unaligned;
  const message =
    `The file itself has ${count(unaligned.length, "tensor")} off the element's boundary, starting with ${quote(name)} ` +
    `at byte ${fileOffset}. Copy such a tensor out: it cannot be used in place from a mapped file.`;
  return [{ message }];
}

export async function readSafetensors(file: RandomAccessFile): Promise<Checkpoint> {
  const length = await readExactly(file, 0, LENGTH_BYTES);
  const headerBytes = Number(new DataView(length.buffer, length.byteOffset).getBigUint64(0, true));
  checkHeaderBytes(headerBytes);
  const encoded = await readExactly(file, LENGTH_BYTES, headerBytes);
  aboutToUseHeap(encoded.some((byte) => byte > 0x7f) ? 2 * headerBytes : headerBytes);
  const text = orElse(() => new TextDecoder("utf-8", { fatal: true }).decode(encoded), null);
  if (text === null)
    throw new InputError("The header is not UTF-8 text: the file is damaged, or is not a safetensors file.");
  const header = parseJsonObject(text, "The safetensors header");

  const names = Object.keys(header).filter((name) => name !== "__metadata__");
  checkTensorCount(names.length);
  const dataStart = LENGTH_BYTES + headerBytes;
  const tensors = names.map((name) => toTensor(name, header[name], dataStart)).sort(byDataOrder);
  checkTiling(tensors, dataStart, file.size);
  return { format: "safetensors", tensors, warnings: unalignedInFile(tensors) };
}
