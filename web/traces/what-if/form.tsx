import type { ReplayReport } from "memtwin";
import type { VNode } from "preact";
import { useId } from "preact/hooks";
import { TextField } from "../../ui/parts.js";
import { SizeField } from "../../ui/size-field.js";
import type { WhatIf } from "./use-what-if.js";

const USUAL_SETTINGS = [
  "expandable_segments:True",
  "max_split_size_mb:128",
  "roundup_power2_divisions:4",
  "garbage_collection_threshold:0.8",
];

/** The options of `memtwin replay`. `report` is the recording's. */
export function WhatIfForm({ whatIf, report }: { whatIf: WhatIf; report: ReplayReport }): VNode {
  const { typed, edit } = whatIf;
  const listId = useId();
  return (
    <form class="toolbar what-if-form" onSubmit={(event) => (event.preventDefault(), whatIf.replay())}>
      <h2>What if</h2>
      <TextField
        label="Allocator settings"
        class="wide"
        placeholder="PyTorch's defaults"
        list={listId}
        value={typed.config ?? report.config}
        onInput={(config) => edit({ config })}
      />
      <datalist id={listId}>
        {USUAL_SETTINGS.map((value) => (
          <option value={value} />
        ))}
      </datalist>
      <SizeField
        label="Capacity"
        placeholder="as recorded"
        value={typed.capacity}
        onInput={(capacity) => edit({ capacity })}
      />
      <SizeField label="Card size" placeholder="the capacity" value={typed.card} onInput={(card) => edit({ card })} />
      <TextField
        label="PyTorch version"
        placeholder={report.torch}
        value={typed.torch}
        onInput={(torch) => edit({ torch })}
      />
      {report.partial && (
        <label class="check">
          <input type="checkbox" checked={typed.fresh} onChange={() => edit({ fresh: !typed.fresh })} />
          Fresh start
        </label>
      )}
      <button type="submit" class="primary">
        Replay
      </button>
    </form>
  );
}
