import { formatSize, type ReservedBreakdown } from "memtwin";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { Dark } from "../shell/theme.js";
import { grouped } from "../ui/numbers.js";
import { Card } from "../ui/parts.js";
import { Bar, Table } from "../ui/table.js";
import { usePaging } from "../ui/use-paging.js";
import { useLatest } from "../worker/use-latest.js";
import { paletteOf, siteColour } from "./palette.js";
import type { Stage } from "./stage.js";
import type { Run } from "./use-run.js";

const PARTS: Record<keyof ReservedBreakdown, string> = {
  inUseBytes: "Asked for by tensors",
  roundingBytes: "Rounding",
  splitRemainderBytes: "Left over in segments that are partly used",
  cachedSegmentBytes: "Cached, in idle segments",
  otherStreamBytes: "Cached for other streams",
  pendingFreeBytes: "Freed, but in use by another stream",
  privatePoolBytes: "Kept for graphs and private pools",
};

export function SiteTable({ run, stage }: { run: Run; stage: Stage }): VNode {
  const { moment } = stage;
  const palette = paletteOf(useContext(Dark));
  const answer = useLatest(
    async () => ({ moment, sites: await run.worker.run((tasks) => tasks.sitesAt(moment)) }),
    [run, moment],
  );
  const [sites, more] = usePaging(answer?.sites ?? [], 30);
  const event = answer?.moment ?? moment;
  return (
    <Card
      title={event < 0 ? "Allocated before the first event" : `Allocated after event ${grouped(event)}`}
      class="sites"
    >
      <Table
        rows={sites}
        after={more}
        columns={{
          "Call site (pick one to mark it)": ({ site, index, bytes }) => (
            <>
              <button
                type="button"
                class="link name"
                aria-pressed={site === stage.site}
                onClick={() => stage.setSite(site === stage.site ? undefined : site)}
              >
                {site}
              </button>
              <Bar share={bytes / sites[0].bytes} colour={`rgb(${siteColour(palette, index).join()})`} />
            </>
          ),
        }}
        numbers={{ Blocks: ({ blocks }) => grouped(blocks), Size: ({ bytes }) => formatSize(bytes) }}
      />
    </Card>
  );
}

export function BreakdownTable({ run }: { run: Run }): VNode {
  const parts = Object.entries(PARTS)
    .map(([key, meaning]) => ({ meaning, bytes: run.report.reservedAtPeak[key as keyof ReservedBreakdown] }))
    .filter(({ bytes }) => bytes > 0);
  const total = parts.reduce((sum, { bytes }) => sum + bytes, 0);
  return (
    <Card title="Reserved at the peak, by the model" class="breakdown">
      <Table
        rows={parts}
        columns={{
          Part: ({ meaning, bytes }) => (
            <>
              {meaning}
              <Bar share={bytes / total} />
            </>
          ),
        }}
        numbers={{ Size: ({ bytes }) => formatSize(bytes) }}
      />
    </Card>
  );
}
