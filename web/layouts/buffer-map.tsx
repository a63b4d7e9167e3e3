import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { type HeapPiece, HeapStrip } from "../ui/heap-strip.js";
import { clamp } from "../ui/numbers.js";
import { Card, Legend } from "../ui/parts.js";
import type { LaidOut } from "./lay-out.js";
import { matches } from "./tensor-names.js";

const MOST_ROWS = 8;
const TENSORS_PER_ROW = 3;
const KEY = [
  ["used", "tensor"],
  ["padding", "padding (enlarged if tiny)"],
  ["changed", "matches the filter"],
] as const;

function rowsOf({ tensors, totalBytes }: LaidOut, filter: string): { rowBytes: number; rows: HeapPiece[][] } {
  const length = clamp(Math.ceil(tensors.length / TENSORS_PER_ROW), 1, MOST_ROWS);
  const rowBytes = Math.max(1, Math.ceil(totalBytes / length));
  const rows = Array.from({ length }, (): HeapPiece[] => []);
  const add = (piece: HeapPiece): void => {
    if (piece.bytes === 0) return;
    const last = Math.floor((piece.offset + piece.bytes - 1) / rowBytes);
    for (let row = Math.floor(piece.offset / rowBytes); row <= last; row++) rows[row].push(piece);
  };
  for (const { name, offset, bytes, paddingBytes } of tensors) {
    add({ name: "padding", offset: offset - paddingBytes, bytes: paddingBytes, mark: "padding" });
    add({ name, offset, bytes, mark: filter.trim() !== "" && matches(name, filter) ? "changed" : undefined });
  }
  return { rowBytes, rows };
}

/** The flat buffer to scale, wrapped like lines of text. */
export function BufferMap({ layout, filter }: { layout: LaidOut; filter: string }): VNode {
  const { rowBytes, rows } = useMemo(() => rowsOf(layout, filter), [layout, filter]);
  return (
    <Card title="The buffer" class="buffer" tools={<Legend entries={KEY} />}>
      <div class="body buffer-rows">
        {rows.map((pieces, row) => (
          <>
            <span class="muted">{formatSize(row * rowBytes)}</span>
            <HeapStrip
              label={`The buffer from ${formatSize(row * rowBytes)}`}
              pieces={pieces}
              shareOf={(offset) => clamp(offset / rowBytes - row, 0, 1)}
            />
          </>
        ))}
      </div>
    </Card>
  );
}
