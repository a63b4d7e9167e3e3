import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import { Dark } from "../shell/theme.js";
import { grouped } from "../ui/numbers.js";
import { Card } from "../ui/parts.js";
import { Bar, Table } from "../ui/table.js";
import { usePaging } from "../ui/use-paging.js";
import { useLatest } from "../worker/use-latest.js";
import { CategoryTable, ReservedTable } from "./answer/share-tables.js";
import { SiteButton } from "./answer/site-button.js";
import { HowToRecord } from "./facts.js";
import { paletteOf, siteColour } from "./palette.js";
import type { Stage } from "./stage.js";
import type { Run } from "./use-run.js";
import type { SiteShare } from "./worker/site-shares.js";
import type { StackAdvice } from "./worker/stack-advice.js";

function SiteTable(props: { title: string; sites: readonly SiteShare[]; noStacks?: StackAdvice; stage: Stage }): VNode {
  const { title, sites, noStacks, stage } = props;
  const palette = paletteOf(useContext(Dark));
  const [rows, more] = usePaging(sites, 30);
  return (
    <Card title={title} class="sites">
      <Table
        rows={rows}
        after={more}
        columns={{
          "Call site (pick one to mark it)": ({ site, index, requestedBytes }) => (
            <>
              <SiteButton site={site} stage={stage} />
              <Bar
                share={requestedBytes / sites[0].requestedBytes}
                colour={`rgb(${siteColour(palette, index).join()})`}
              />
            </>
          ),
        }}
        numbers={{
          Blocks: ({ blocks }) => grouped(blocks),
          Requested: ({ requestedBytes }) => formatSize(requestedBytes),
        }}
      />
      {noStacks && (
        <footer>
          <HowToRecord {...noStacks} />
        </footer>
      )}
    </Card>
  );
}

/** What memory held at the marked moment, and what its peak was made of. */
export function RunTables({ run, stage }: { run: Run; stage: Stage }): VNode {
  const held = useLatest(() => run.worker.run((tasks) => tasks.heldAt(stage.moment)), [run, stage.moment]);
  const event = held?.event ?? stage.moment;
  const when = event < 0 ? "before the first event" : `after event ${grouped(event)}`;
  const peak = event === run.fullestEvent ? ", the peak" : "";
  return (
    <div class="columns run-tables">
      <SiteTable title={`Live ${when}`} sites={held?.sites ?? []} noStacks={run.noStacks} stage={stage} />
      <ReservedTable title={`Reserved ${when}${peak}`} bytes={held?.reserved} />
      <CategoryTable report={run.report} />
    </div>
  );
}
