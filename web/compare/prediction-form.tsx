import type { VNode } from "preact";
import { SelectField, TextField } from "../ui/parts.js";
import { SizeField } from "../ui/size-field.js";
import type { Compared } from "./compare-runs.js";
import type { CompareSettings } from "./settings.js";
import type { Pair } from "./use-pair.js";

/** The options of `memtwin compare`. */
export function PredictionForm({ pair, compared }: { pair: Pair; compared: Compared }): VNode {
  const { settings, edit, compareAgain } = pair;
  const { devices, comparison } = compared;
  const field = (key: keyof CompareSettings) => ({
    value: settings[key],
    onInput: (value: string) => edit({ [key]: value }),
  });
  return (
    <form class="toolbar prediction" onSubmit={(event) => (event.preventDefault(), compareAgain())}>
      <TextField label="Batch of A" {...field("batchA")} />
      <TextField label="Batch of B" {...field("batchB")} />
      <TextField label="Predict for batch" placeholder="the largest" {...field("to")} />
      <SizeField label="Capacity" placeholder="no limit" {...field("capacity")} />
      <TextField label="PyTorch version" placeholder="as recorded" {...field("torch")} />
      <TextField label="Allocator settings" class="roomy" placeholder="as recorded" {...field("config")} />
      {devices.length > 1 && (
        <SelectField
          label="Device"
          value={devices.some((device) => `${device}` === settings.device) ? settings.device : ""}
          choices={[["", "automatic"], ...devices.map((device) => [`${device}`, `cuda:${device}`] as const)]}
          onChange={(device) => compareAgain({ device })}
        />
      )}
      <button type="submit" class="primary">
        Predict
      </button>
      {!comparison.predicted && comparison.capacity === null && (
        <p class="muted">
          {comparison.basis ? "Also type" : "Are these one program at two batches? Type both, and"} a batch to predict
          for, or a capacity to find the largest batch that fits.
        </p>
      )}
    </form>
  );
}
