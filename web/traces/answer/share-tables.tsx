import { type Categories, formatSize, type ReplayReport, type ReservedBreakdown } from "memtwin";
import type { VNode } from "preact";
import { Card } from "../../ui/parts.js";
import { Bar, Table } from "../../ui/table.js";

const RESERVED_PARTS: Record<keyof ReservedBreakdown, string> = {
  inUseBytes: "Asked for by tensors",
  roundingBytes: "Rounding",
  splitRemainderBytes: "Left over in segments that are partly used",
  cachedSegmentBytes: "Cached, in idle segments",
  otherStreamBytes: "Cached for other streams",
  pendingFreeBytes: "Freed, but in use by another stream",
  privatePoolBytes: "Kept for graphs and private pools",
};
const CATEGORIES: Record<keyof Categories, string> = {
  parameterBytes: "Parameters and buffers",
  gradientBytes: "Gradients",
  optimizerBytes: "Optimizer state",
  activationBytes: "Activations",
  temporaryBytes: "Temporaries",
  otherBytes: "Data, workspaces, and what earlier steps kept",
  unknownBytes: "Unknown",
};
const PHASES = {
  setup: "the setup",
  forward: "a forward pass",
  backward: "a backward pass",
  optimizer: "an optimizer's step",
};

/** A row for each part that has any bytes, in the order of `labels`. */
function ShareTable<Part extends string>(props: { bytes: Record<Part, number>; labels: Record<Part, string> }): VNode {
  const { bytes, labels } = props;
  const parts = (Object.keys(labels) as Part[]).filter((part) => bytes[part] > 0);
  const total = parts.reduce((sum, part) => sum + bytes[part], 0);
  return (
    <Table
      rows={parts}
      columns={{
        Part: (part) => (
          <>
            {labels[part]}
            <Bar share={bytes[part] / total} />
          </>
        ),
      }}
      numbers={{ Size: (part) => formatSize(bytes[part]) }}
    />
  );
}

export function ReservedTable({ title, bytes }: { title: string; bytes: ReservedBreakdown | undefined }): VNode {
  return (
    <Card title={title} class="breakdown">
      {bytes && <ShareTable bytes={bytes} labels={RESERVED_PARTS} />}
    </Card>
  );
}

/** Left out where nothing could be inferred. */
export function CategoryTable({ report }: { report: ReplayReport }): VNode | null {
  const { categoriesAtPeak: bytes, peakPhase } = report;
  if (Object.entries(bytes).every(([part, size]) => size === 0 || part === "unknownBytes")) return null;
  return (
    <Card title="What the peak of requested bytes is" class="categories">
      <ShareTable bytes={bytes} labels={CATEGORIES} />
      <footer>
        Inferred from lifetimes, stacks and annotations. {peakPhase && `The peak falls in ${PHASES[peakPhase]}.`}
      </footer>
    </Card>
  );
}
