import { describeOom, formatSize, type OomReport } from "memtwin";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { IconButton } from "../../ui/icon.js";
import { grouped } from "../../ui/numbers.js";
import { useLatest } from "../../worker/use-latest.js";
import type { Stage } from "../stage.js";
import type { Run } from "../use-run.js";

export interface MarkedOom {
  readonly index: number;
  readonly count: number;
  readonly report: OomReport;
  /** Past either end, it goes on from the other. */
  jumpTo(index: number): void;
}

/** The OOM that the stage's mark is on, or else was on last. */
export function useMarkedOom(run: Run | undefined, stage: Stage): MarkedOom | undefined {
  const last = useRef({ run, index: 0 });
  // Requests from before the trace all fail at event -1, so a step among them does not move the mark.
  const [, redraw] = useState({});
  if (last.current.run !== run) last.current = { run, index: 0 };
  const ooms = run?.ooms ?? [];
  if (ooms[last.current.index]?.event !== stage.moment) {
    const marked = ooms.findIndex(({ event }) => event === stage.moment);
    if (marked >= 0) last.current.index = marked;
  }
  const { index } = last.current;
  const explained = useLatest(
    () => run?.worker.run(async (tasks) => ({ run, report: await tasks.oom(index) })),
    [run, index],
  );
  // The report has the first few. For the others, the last explanation stays until the worker has given the next.
  const latest = explained?.run === run ? explained?.report : undefined;
  const shown = run?.report.oomReports[index] ?? latest ?? run?.report.oomReports[0];
  if (!shown || ooms.length === 0) return undefined;
  return {
    index,
    count: ooms.length,
    report: shown,
    jumpTo(wanted) {
      last.current.index = (wanted + ooms.length) % ooms.length;
      stage.jumpTo(ooms[last.current.index].event);
      redraw({});
    },
  };
}

/** `onShow` follows the middle button, for a stepper that is far from the plots. */
export function OomStepper({ oom: { index, count, jumpTo }, onShow }: { oom: MarkedOom; onShow?: () => void }): VNode {
  return (
    <div class="joined oom-stepper">
      {count > 1 && <IconButton icon="previous" label="Previous OOM" onClick={() => jumpTo(index - 1)} />}
      <button type="button" onClick={() => (jumpTo(index), onShow?.())}>
        {count > 1 ? `OOM ${grouped(index + 1)} of ${grouped(count)}` : "Go to the OOM"}
      </button>
      {count > 1 && <IconButton icon="next" label="Next OOM" onClick={() => jumpTo(index + 1)} />}
    </div>
  );
}

/** The verdict of `describeOom` becomes a headline. The request comes next, since the reasons speak of it. */
export function OomExplanation({ oom }: { oom: OomReport }): VNode {
  const [, verdict, initial, rest] = /^(.*?): (.)(.*)$/.exec(describeOom(oom).join(" "))!;
  return (
    <p class="oom cause">
      <b>{verdict}.</b>{" "}
      <span class="request">
        A request for {formatSize(oom.bytes)} failed{" "}
        {oom.event < 0 ? "before the first event" : `at event ${grouped(oom.event)}`}
        {oom.site && (
          <>
            , in <code>{oom.site}</code>
          </>
        )}
        .
      </span>{" "}
      <span class="reasons">{initial.toUpperCase() + rest}</span>
    </p>
  );
}
