import type { VNode } from "preact";
import type { ViewProps } from "../shell/opening.js";
import { useOpening } from "../shell/use-opening.js";
import { download } from "../ui/download.js";
import { DropZone } from "../ui/drop-zone.js";
import { JobStatus } from "../ui/job-status.js";
import { Notice } from "../ui/notice.js";
import { plural } from "../ui/numbers.js";
import { SelectField, TextField } from "../ui/parts.js";
import { SizeField } from "../ui/size-field.js";
import { Warnings } from "../ui/warnings.js";
import { Arena } from "./arena.js";
import { example } from "./example.js";
import { type PackSettings, timeName } from "./settings.js";
import { usePacking } from "./use-packing.js";
import { Verdict } from "./verdict.js";

const FORMAT_NAMES = { csv: "a CSV", rmm: "an RMM log", snapshot: "a PyTorch snapshot", plan: "a plan" };
const USUAL_TIMES = ["1000", "10000", "60000", "600000"];
const CSV_SAMPLE = `id,lower,upper,size
input,0,2,1048576
scores,1,3,4194304`;

export function PackingView({ opening, chooseFiles, open }: ViewProps): VNode {
  const { job, shown, settings, isStale, edit, packAgain } = usePacking(opening);
  const reopening = useOpening(opening, shown?.source, example, open);
  if (!shown) {
    return (
      <div class="stack">
        <JobStatus job={job} />
        <DropZone title="Drop a workload to pack" chooseFiles={chooseFiles} {...reopening}>
          <p>
            Find an offset for each buffer in one arena, so that no two that are live together share a byte. Give a
            plan, a PyTorch snapshot, an RMM log, or a CSV of lifetimes:
          </p>
          <pre>{CSV_SAMPLE}</pre>
        </DropZone>
      </div>
    );
  }

  const { source, packed } = shown;
  const field = (key: keyof PackSettings) => ({
    value: settings[key],
    onInput: (value: string) => edit({ [key]: value }),
  });
  const times = [...new Set([...USUAL_TIMES, source.settings?.time ?? settings.time, settings.time])];
  const hasDevices = packed.format === "snapshot" || packed.format === "plan" || settings.device !== "";
  return (
    <div class="stack packing">
      <form class="toolbar" onSubmit={(event) => (event.preventDefault(), packAgain())}>
        <div class="file-name">
          <h2>{source.name}</h2>
          <p class="muted">
            {plural(packed.buffers.ids.length, "buffer")} from {FORMAT_NAMES[packed.format]}
          </p>
        </div>
        <SizeField label="Capacity" placeholder="the smallest" {...field("capacity")} />
        <TextField label="Align" placeholder="the file's" {...field("align")} />
        {hasDevices && <TextField label="Device" placeholder="the busiest" {...field("device")} />}
        <SelectField
          label="Time"
          value={settings.time}
          choices={times.sort((one, other) => Number(one) - Number(other)).map((time) => [time, timeName(time)])}
          onChange={(time) => edit({ time })}
        />
        <button type="submit" class="primary">
          Pack
        </button>
        <button
          type="button"
          disabled={isStale}
          onClick={() => download(`${source.name.split(".")[0]}.offsets.csv`, packed.csv)}
        >
          Download offsets
        </button>
      </form>
      <div class="floats">
        <JobStatus job={job} />
      </div>
      {isStale ? (
        <Notice tone="warn">
          <h3 class="headline">No verdict for these settings yet</h3>The layout below is for other settings. Press Pack
          to use these.
        </Notice>
      ) : (
        <Verdict packed={packed} isSearching={job.progress !== undefined} />
      )}
      <Warnings messages={packed.notes} tone="info" />
      <Arena key={source} packed={packed} />
    </div>
  );
}
