import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { grouped, plural } from "../ui/numbers.js";
import { Figure } from "../ui/parts.js";
import { retryCount } from "./answer/notes.js";
import type { Stage } from "./stage.js";
import type { Run } from "./use-run.js";
import { changeOf, whyIncomparable } from "./what-if/outcome.js";

/** Each peak's label jumps to its moment. A what-if's figures are set against those of its `recording`. */
export function RunFigures({ run, recording, stage }: { run: Run; recording?: Run; stage: Stage }): VNode {
  const { peaks, ooms, report } = run;
  const detailOf = (name: keyof Run["peaks"]): string => {
    if (report.unknownPeaks.includes(name)) return "not known: see the note";
    if (!recording) return plural(peaks[name].bytes, "byte");
    return whyIncomparable(run, recording, name) ?? changeOf(peaks[name].bytes, recording.peaks[name].bytes);
  };
  // Reserved bytes stay at their peak for long. The fullest of those moments shows what the allocator really lost.
  const eventOf = (name: keyof Run["peaks"]): number => (name === "reserved" ? run.fullestEvent : peaks[name].event);
  return (
    <dl class="figures compact">
      {(["requested", "allocated", "reserved"] as const).map((name) => (
        <div class="figure">
          <dt>
            <button type="button" class="link" onClick={() => stage.jumpTo(eventOf(name))}>
              Peak {name}
            </button>
          </dt>
          <dd class="value">{formatSize(peaks[name].bytes)}</dd>
          <dd class="detail">{detailOf(name)}</dd>
        </div>
      ))}
      <Figure label="OOMs" value={grouped(ooms.length)} detail={retryCount(report.retries)} />
    </dl>
  );
}
