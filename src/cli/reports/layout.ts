import type { PlacedTensor } from "../../core/layout/layout.js";
import { count, formatSize, printable } from "../../core/support/index.js";
import type { CheckpointLayout } from "../../formats/checkpoint/layout-checkpoint.js";
import { left, right, table } from "../table.js";
import { paint } from "../terminal.js";

const WARNINGS_SHOWN = 10;
const WIDEST_COLUMN = 24;
const FORMAT_NAMES = { safetensors: "safetensors", gguf: "GGUF", "mamba-config": "Mamba backbone" };
const HEADINGS = ["offset", "bytes", "padding", "dtype", "shape"];

function cellsOf({ offset, bytes, paddingBytes, dtype, shape }: PlacedTensor): string[] {
  return [`${offset}`, `${bytes}`, `${paddingBytes}`, dtype, `[${shape.join(", ")}]`];
}

/** The name comes last, so that a long or wide one disturbs no column. */
function* tableLines({ tensors }: CheckpointLayout): Generator<string> {
  let widths = HEADINGS.map(({ length }) => length);
  for (const tensor of tensors) widths = cellsOf(tensor).map(({ length }, column) => Math.max(length, widths[column]));
  const row = table("", ...widths.map((width, column) => (column < 3 ? right : left)(Math.min(width, WIDEST_COLUMN))));
  yield paint("dim", row(...HEADINGS, "name"));
  for (const tensor of tensors) yield row(...cellsOf(tensor), printable(tensor.name));
}

export function* layoutLines(layout: CheckpointLayout): Generator<string> {
  const { format, tensors, totalBytes, paddingBytes, align, warnings } = layout;
  yield* tableLines(layout);
  yield "";
  const elements = tensors.reduce((total, { lengthElements }) => total + lengthElements, 0);
  yield `${FORMAT_NAMES[format]}: ${count(tensors.length, "tensor")}, ${count(elements, "element")}`;
  const padding =
    align === 1 ? "with no padding" : `with ${count(paddingBytes, "byte")} of padding to align on ${align}`;
  const rounded = totalBytes < 1024 ? "" : ` (${formatSize(totalBytes)})`;
  yield `${paint("bold", `total: ${count(totalBytes, "byte")}${rounded}`)}, ${padding}`;

  const bytesByDtype = new Map<string, number>();
  for (const { dtype, bytes } of tensors) bytesByDtype.set(dtype, (bytesByDtype.get(dtype) ?? 0) + bytes);
  if (bytesByDtype.size > 1) {
    const largestFirst = [...bytesByDtype].sort((one, other) => other[1] - one[1]);
    yield `by dtype: ${largestFirst.map(([dtype, bytes]) => `${dtype} ${formatSize(bytes)}`).join(", ")}`;
  }

  for (const { message } of warnings.slice(0, WARNINGS_SHOWN))
    yield `${paint("yellow", "warning")}: ${printable(message)}`;
  if (warnings.length > WARNINGS_SHOWN)
    yield `… and ${count(warnings.length - WARNINGS_SHOWN, "more warning")}; --json has all.`;
}
