import type { VNode } from "preact";
import { grouped, plural } from "../ui/numbers.js";
import { Card, TextField } from "../ui/parts.js";
import { Table } from "../ui/table.js";
import { usePaging } from "../ui/use-paging.js";
import { Wrappable } from "../ui/wrappable.js";
import { type Buffers, lifetimeText } from "./buffers.js";

export function BufferTable(props: {
  buffers: Buffers;
  passing: readonly number[];
  filter: string;
  onFilter: (filter: string) => void;
  picked: number | undefined;
  onPick: (index: number) => void;
}): VNode {
  const { buffers, passing, filter, onFilter, picked, onPick } = props;
  const [rows, more] = usePaging(passing, 100);
  const all = plural(buffers.ids.length, "buffer");
  return (
    <Card
      title={filter.trim() === "" ? all : `${grouped(passing.length)} of ${all}`}
      class="buffer-table"
      tools={<TextField label="Filter" class="inline" placeholder="part of a name" value={filter} onInput={onFilter} />}
    >
      <Table
        rows={rows}
        after={more}
        columns={{
          Buffer: (index) => (
            <button type="button" class="link name" aria-pressed={index === picked} onClick={() => onPick(index)}>
              <span>
                <Wrappable text={buffers.ids[index]} />
              </span>
            </button>
          ),
        }}
        numbers={{
          Offset: (index) => grouped(buffers.offset[index]),
          Bytes: (index) => grouped(buffers.bytes[index]),
          Live: (index) => lifetimeText(buffers, index),
        }}
      />
    </Card>
  );
}
