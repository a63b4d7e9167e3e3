import { type Comparison, formatSize } from "memtwin";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { NO_SITE } from "../traces/sites.js";
import { grouped } from "../ui/numbers.js";
import { Card } from "../ui/parts.js";
import { Bar, Table } from "../ui/table.js";
import { usePaging } from "../ui/use-paging.js";
import { Wrappable } from "../ui/wrappable.js";
import { signedSize } from "./words.js";

type SiteChange = Comparison["sites"][number];
type Measure = "requestedBytes" | "mostBytes";

const changeOf = ({ a, b }: SiteChange, measure: Measure): number => (b?.[measure] ?? 0) - (a?.[measure] ?? 0);

function remarkOn({ site, a, b, sizes }: SiteChange, measure: Measure): string {
  if (site !== null && (!a || !b)) return `only in ${a ? "A" : "B"}`;
  if (a && b && a.site !== b.site) return `was ${a.site ?? NO_SITE}`;
  // Where stacks cannot tell blocks apart, their sizes can.
  return (site === null && measure === "requestedBytes" ? sizes : [])
    .map(
      ({ bytes, changeBlocks }) =>
        `${Math.abs(changeBlocks)} ${changeBlocks > 0 ? "more" : "fewer"} of ${formatSize(bytes)}`,
    )
    .join(", ");
}

export function SiteChanges({ comparison: { sites, moment } }: { comparison: Comparison }): VNode {
  const [chosen, choose] = useState<Measure>("requestedBytes");
  const hasChoice = sites.some((site) => changeOf(site, "mostBytes") !== site.changeBytes);
  const measure = hasChoice ? chosen : "requestedBytes";
  const isLive = measure === "requestedBytes";
  const sizeOf = (site: SiteChange): number => Math.abs(changeOf(site, measure));
  const changed = sites
    .filter((site) => (isLive ? site.sizes.length > 0 : sizeOf(site) > 0))
    .sort((one, other) => sizeOf(other) - sizeOf(one));
  const [rows, more] = usePaging(changed, 12);
  const option = (value: Measure, text: string): VNode => (
    <button type="button" aria-pressed={value === measure} onClick={() => choose(value)}>
      {text}
    </button>
  );
  const when = moment === "peak" ? "each run's peak" : "the end";
  return (
    <Card
      title="Sites that differ"
      class="site-changes"
      tools={
        hasChoice && (
          <div class="joined">
            {option("requestedBytes", `At ${when}`)}
            {option("mostBytes", "The most at any moment")}
          </div>
        )
      }
    >
      {changed.length === 0 ? (
        <p class="body">None.</p>
      ) : (
        <Table<SiteChange>
          rows={rows}
          after={more}
          columns={{
            Site: (site) => (
              <>
                <code>
                  <Wrappable text={site.site ?? NO_SITE} />
                </code>{" "}
                <span class="muted">{remarkOn(site, measure)}</span>
                <Bar
                  share={sizeOf(site) / (sizeOf(changed[0]) || 1)}
                  colour={changeOf(site, measure) > 0 ? "var(--warn)" : "var(--good)"}
                />
              </>
            ),
          }}
          numbers={{
            Change: (site) => <b>{signedSize(changeOf(site, measure))}</b>,
            A: ({ a }) => formatSize(a?.[measure] ?? 0),
            B: ({ b }) => formatSize(b?.[measure] ?? 0),
            ...(isLive && { Blocks: ({ a, b }) => `${grouped(a?.blocks ?? 0)} → ${grouped(b?.blocks ?? 0)}` }),
          }}
        />
      )}
      <footer>
        {isLive
          ? `Requested bytes that are live at ${when}. The changes add up to that of the whole.`
          : "The most requested bytes that each site holds. Read this when the two runs peak in different places."}
      </footer>
    </Card>
  );
}
