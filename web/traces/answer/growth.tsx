import { formatSize, type Growth, type ReplayReport } from "memtwin";
import type { VNode } from "preact";
import { grouped, plural } from "../../ui/numbers.js";
import { Table } from "../../ui/table.js";
import { usePaging } from "../../ui/use-paging.js";
import { NO_SITE } from "../sites.js";
import type { Stage } from "../stage.js";
import { SiteButton } from "./site-button.js";

const SITES_SHOWN = 4;

export function runsOutText({ runsOutAtStep, ooms }: ReplayReport): string | undefined {
  if (runsOutAtStep === null) return undefined;
  return ooms > 0
    ? `Memory runs out in step ${grouped(runsOutAtStep)}.`
    : `At this rate, tensors alone fill the capacity in step ${grouped(runsOutAtStep)}. Fragmentation can make it sooner.`;
}

function summaryOf(report: ReplayReport, howToForesee: string): string {
  const { steps, stepAnnotation, growthVerdict, growth, possibleGrowth } = report;
  if (steps === 0) return "Growth is not known. No steps were found, in annotations or by repetition.";
  const span = `${plural(steps, "step")}, ${stepAnnotation === null ? "found by repetition" : `marked by “${stepAnnotation}”`}`;
  if (growthVerdict === "steady") return `Nothing grows after the warm-up, over ${span}.`;
  if (growthVerdict === "growing") {
    const growsInSteps = growth.some(({ afterSteps }) => !afterSteps);
    const outlook = growsInSteps ? `To see in which step memory would run out, ${howToForesee}.` : "";
    return `Growth over ${span}. ${runsOutText(report) ?? outlook}`;
  }
  const doubt = possibleGrowth.length > 0 ? "These sites rose too seldom to tell a leak from a warm-up." : "";
  return `Growth is not known from ${span}. ${doubt} Record ten steps or more.`;
}

/** Which sites leak, and how fast. The Traces view gives a `stage`, and there a click on a site marks its blocks. */
export function GrowthSummary({ report, stage }: { report: ReplayReport; stage?: Stage }): VNode {
  const [rows, more] = usePaging([...report.growth, ...report.possibleGrowth], SITES_SHOWN);
  const howToForesee = stage
    ? "replay with a capacity, below"
    : "open this run in Traces and replay it with a capacity";
  const siteCell = (row: Growth): VNode => (
    <>
      {stage ? <SiteButton site={row.site ?? NO_SITE} stage={stage} /> : <code>{row.site ?? NO_SITE}</code>}
      {row.afterSteps && <p class="muted">In a loop after the last step.</p>}
      {report.possibleGrowth.includes(row) && <p class="muted">It may be a warm-up.</p>}
    </>
  );
  return (
    <div class="growth">
      <p class={rows.length > 0 ? "" : "muted"}>{summaryOf(report, howToForesee)}</p>
      {rows.length > 0 && (
        <Table
          rows={rows}
          after={more}
          columns={{ [stage ? "Call site (pick one to mark it)" : "Call site"]: siteCell }}
          numbers={{ "Each step": ({ bytesPerStep }) => formatSize(bytesPerStep) }}
        />
      )}
    </div>
  );
}
