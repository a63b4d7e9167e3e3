import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Icon } from "../ui/icon.js";
import { grouped, plural } from "../ui/numbers.js";
import { Card } from "../ui/parts.js";
import { Bar, Table } from "../ui/table.js";
import { usePaging } from "../ui/use-paging.js";
import { Wrappable } from "../ui/wrappable.js";
import type { LaidOut } from "./lay-out.js";

const shapeText = (shape: readonly number[]): string => shape.join(" × ") || "scalar";

export function GroupTable({ layout, onFilter }: { layout: LaidOut; onFilter: (filter: string) => void }): VNode {
  const [groups, more] = usePaging(layout.groups, 50);
  const largest = layout.groups[0]?.bytes || 1;
  return (
    <Card title="Where the bytes go" class="groups">
      <Table
        rows={groups}
        after={more}
        columns={{
          Tensors: ({ pattern, bytes }) => (
            <>
              <button type="button" class="link name" onClick={() => onFilter(pattern)}>
                <span>
                  <Wrappable text={pattern || '""'} />
                </span>
              </button>
              <Bar share={bytes / largest} />
            </>
          ),
        }}
        numbers={{ Count: ({ tensors }) => grouped(tensors), Size: ({ bytes }) => formatSize(bytes) }}
      />
    </Card>
  );
}

export function TensorTable(props: { layout: LaidOut; passing: LaidOut["tensors"]; filter: string }): VNode {
  const { layout, passing, filter } = props;
  const warned = useMemo(() => new Set(layout.warnings.map(({ tensor }) => tensor)), [layout]);
  const [tensors, more] = usePaging(passing, 100);
  const all = plural(layout.tensors.length, "tensor");
  return (
    <Card title={filter.trim() === "" ? all : `${grouped(passing.length)} of ${all}`} class="tensors">
      <Table
        rows={tensors}
        after={more}
        columns={{
          Name: ({ name, dtype, shape, bytes, paddingBytes }) => (
            <>
              <code>
                <Wrappable text={name} />
              </code>
              {warned.has(name) && (
                <span class="caution">
                  <Icon name="warn" /> misaligned
                </span>
              )}
              <p class="folded muted">
                {dtype} [{shapeText(shape)}], {plural(bytes, "byte")}
                {paddingBytes > 0 && `, after ${grouped(paddingBytes)} of padding`}
              </p>
            </>
          ),
          Type: ({ dtype }) => dtype,
          Shape: ({ shape }) => shapeText(shape),
        }}
        numbers={{
          "Padding before": ({ paddingBytes }) => grouped(paddingBytes),
          Offset: ({ offset }) => grouped(offset),
          Bytes: ({ bytes }) => grouped(bytes),
        }}
      />
    </Card>
  );
}
