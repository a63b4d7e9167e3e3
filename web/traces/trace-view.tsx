import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { bytesOfBase64 } from "../shell/base64.js";
import type { Opening, ViewProps } from "../shell/opening.js";
import { useOpening } from "../shell/use-opening.js";
import { DropZone } from "../ui/drop-zone.js";
import { JobStatus } from "../ui/job-status.js";
import { wholeNumber } from "../ui/numbers.js";
import { useRun } from "./use-run.js";
import EXAMPLE_URL from "./example.pickle.gz?inline";
import { OpenFile } from "./open-file.js";
import type { Still } from "./worker/still.js";
import type { Overview } from "./worker/trace-tasks.js";

const HOW_TO_RECORD = `torch.cuda.memory._record_memory_history(stacks="python")
train()
torch.cuda.memory._dump_snapshot("snapshot.pickle")`;

function example(): Opening {
  const file = new File([bytesOfBase64(EXAMPLE_URL.split(",")[1])], "out-of-memory.pickle");
  return { kind: "trace", name: file.name, files: [file], settings: { config: "expandable_segments:True" } };
}

export function TraceView({ opening, chooseFiles, open }: ViewProps): VNode {
  const recording = useRun<Opening, Overview | Still>();
  const [nextDevice, setNextDevice] = useState<number>();
  const dropZone = useOpening(opening, recording.run?.source, example, open);
  useEffect(() => {
    if (!opening) return;
    setNextDevice(undefined);
    void recording.open(opening, async (tasks) =>
      tasks.openRecording(opening.files[0], wholeNumber("Device", opening.settings?.device ?? "")),
    );
  }, [opening]);

  const { run, job } = recording;
  const onDevice = (device: number): void => {
    const { source } = run!;
    setNextDevice(device);
    void recording.open(source, (tasks) => tasks.openRecording(source.files[0], device));
  };
  return (
    <div class="stack">
      <div class="floats">
        <JobStatus job={job} />
      </div>
      {run ? (
        <OpenFile key={run.source} run={run} nextDevice={job.progress && nextDevice} onDevice={onDevice} />
      ) : (
        <DropZone title="Drop a PyTorch memory snapshot" chooseFiles={chooseFiles} {...dropZone}>
          <p>
            See why it ran out of memory, which allocator settings would help, and where every block lay. A profiler's
            trace works too. To record a snapshot:
          </p>
          <pre>{HOW_TO_RECORD}</pre>
        </DropZone>
      )}
    </div>
  );
}
