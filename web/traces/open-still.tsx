import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { Notice } from "../ui/notice.js";
import { grouped, plural } from "../ui/numbers.js";
import { Card, Figure } from "../ui/parts.js";
import { Bar, Table } from "../ui/table.js";
import { usePaging } from "../ui/use-paging.js";
import { Wrappable } from "../ui/wrappable.js";
import { HowToRecord } from "./facts.js";
import { StillSegments } from "./plots/still-segments.js";
import { NO_SITE } from "./sites.js";
import type { Still } from "./worker/still.js";

/** A snapshot with no history: its segments and their blocks, as they were when it was taken. */
export function OpenStill({ name, still }: { name: string; still: Still }): VNode {
  const { finalState } = still;
  const [sites, moreSites] = usePaging(finalState.live, 12);
  const totals = {
    Requested: finalState.requestedBytes,
    Allocated: finalState.allocatedBytes,
    Reserved: finalState.reservedBytes,
    "In idle segments": finalState.cachedSegmentBytes,
  };
  return (
    <>
      <Notice tone="warn">
        {name}: {still.message}
      </Notice>
      <dl class="figures">
        {Object.entries(totals).map(([label, bytes]) => (
          <Figure label={label} value={formatSize(bytes)} detail={plural(bytes, "byte")} />
        ))}
      </dl>
      <div class="columns">
        <StillSegments segments={still.segments} />
        <Card title="Requested, by call site" class="sites">
          <Table
            rows={sites}
            after={moreSites}
            columns={{
              "Call site": ({ site, requestedBytes }) => (
                <>
                  <code>
                    <Wrappable text={site ?? NO_SITE} />
                  </code>
                  <Bar share={requestedBytes / (sites[0].requestedBytes || 1)} />
                </>
              ),
            }}
            numbers={{
              Blocks: ({ blocks }) => grouped(blocks),
              Size: ({ requestedBytes }) => formatSize(requestedBytes),
            }}
          />
          {still.noStacks && (
            <div class="body">
              <HowToRecord {...still.noStacks} />
            </div>
          )}
        </Card>
      </div>
    </>
  );
}
