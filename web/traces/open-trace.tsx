import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { JobStatus } from "../ui/job-status.js";
import { AdviceCard } from "./answer/advice-card.js";
import { useMarkedOom } from "./answer/marked-oom.js";
import { VerdictCard } from "./answer/verdict-card.js";
import { CameraBar } from "./camera-bar.js";
import { RecordingPane, WhatIfPane } from "./run-pane.js";
import { useStage } from "./stage.js";
import type { Run } from "./use-run.js";
import { WhatIfForm } from "./what-if/form.js";
import { AS_RECORDED } from "./what-if/settings.js";
import type { WhatIf } from "./what-if/use-what-if.js";

/** One device's history: the answer first, and then the recording with any what-if beside it. */
export function OpenTrace(props: { recording: Run; whatIf: WhatIf; onDevice: (device: number) => void }): VNode {
  const { recording, whatIf, onDevice } = props;
  const stage = useStage(recording, whatIf.run);
  const oom = useMarkedOom(recording, stage);
  const panes = useRef<HTMLDivElement>(null);
  const showPlots = (): void => panes.current!.scrollIntoView();
  return (
    <>
      <div class="trace-answer">
        <VerdictCard run={recording} oom={oom} stage={stage} showPlots={showPlots} onDevice={onDevice} />
        <AdviceCard
          run={recording}
          machine={whatIf.applied ?? AS_RECORDED}
          onTry={(config) => whatIf.replay({ config })}
        />
      </div>
      <WhatIfForm whatIf={whatIf} report={recording.report} />
      <div class="floats">
        <JobStatus job={whatIf.job} />
      </div>
      <CameraBar stage={stage} />
      <div class={`panes ${whatIf.run ? "paired" : ""}`} ref={panes}>
        <RecordingPane run={recording} oom={oom} isPaired={whatIf.run !== undefined} stage={stage} />
        {whatIf.run && <WhatIfPane run={whatIf.run} stage={stage} onClose={whatIf.close} />}
      </div>
    </>
  );
}
