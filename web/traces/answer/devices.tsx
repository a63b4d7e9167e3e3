import { type DeviceSummary, formatSize } from "memtwin";
import type { VNode } from "preact";
import { plural } from "../../ui/numbers.js";
import { Table } from "../../ui/table.js";

function remarksOf({ events, ooms, growthBytesPerStep }: DeviceSummary): string {
  return [
    events === 0 ? "no history, only its final state" : ooms === 0 ? "no OOM" : plural(ooms, "OOM"),
    ...(growthBytesPerStep > 0 ? [`grows by ${formatSize(growthBytesPerStep)} a step`] : []),
  ].join(", ");
}

/** Every device in brief, if there are several. */
export function DeviceTable(props: {
  summaries: readonly DeviceSummary[];
  shown: number;
  onDevice: (device: number) => void;
}): VNode | null {
  const { summaries, shown, onDevice } = props;
  if (summaries.length < 2) return null;
  return (
    <div class="devices">
      <Table
        rows={summaries}
        columns={{
          GPU: ({ device }) => (
            <button type="button" class="link name" aria-pressed={device === shown} onClick={() => onDevice(device)}>
              cuda:{device}
            </button>
          ),
          Result: (summary) => <span class={summary.ooms > 0 ? "failing" : ""}>{remarksOf(summary)}</span>,
        }}
        numbers={{ "Peak reserved": ({ peakReservedBytes }) => formatSize(peakReservedBytes) }}
      />
    </div>
  );
}
