import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Camera } from "./plots/use-gestures.js";
import type { Run } from "./use-run.js";
import { placed, spanOf } from "./viewport.js";

/** A jump shows this many events at most, which is few enough to tell the blocks apart. */
const JUMP_EVENTS = 2000;

/** What the recording and the what-if share, so that they can be compared: the camera, the scales and the choices. */
export interface Stage {
  /** Its `bytes` are shares of a map's full height. */
  readonly camera: Camera;
  readonly peakBytes: number;
  readonly axisBytes: number;
  /** The event that is marked. -1 is before the first. */
  readonly moment: number;
  /** The call site whose blocks stand out. */
  readonly site: string | undefined;
  setMoment(event: number): void;
  setSite(site: string | undefined): void;
  jumpTo(event: number): void;
}

export function useStage(recording: Run, whatIf: Run | undefined): Stage {
  const whole = useMemo(() => ({ events: { from: 0, to: recording.eventCount }, bytes: { from: 0, to: 1 } }), []);
  const [view, move] = useState(whole);
  const [moment, setMoment] = useState((recording.ooms[0] ?? recording.peaks.requested).event);
  const [site, setSite] = useState<string>();
  // A real program stops at its first OOM. So if a what-if fails before the recording does, that is the place to look.
  useLayoutEffect(() => {
    const first = whatIf?.ooms[0]?.event ?? Infinity;
    if (first < (recording.ooms[0]?.event ?? Infinity)) setMoment(first);
  }, [whatIf]);
  const runs = whatIf ? [recording, whatIf] : [recording];
  return {
    camera: { view, whole, move },
    peakBytes: Math.max(1, ...runs.map(({ peaks }) => peaks.reserved.bytes)),
    axisBytes: Math.max(...runs.map(({ axisBytes }) => axisBytes)),
    moment,
    site,
    setMoment,
    setSite,
    jumpTo(event) {
      setMoment(event);
      const span = Math.min(spanOf(view.events), spanOf(whole.events) / 4, JUMP_EVENTS);
      move(placed(whole, whole, "events", span, event + 0.5));
    },
  };
}
