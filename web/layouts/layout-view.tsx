import { type Dtype, formatSize } from "memtwin";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Opening, ViewProps } from "../shell/opening.js";
import { useOpening } from "../shell/use-opening.js";
import { DropZone } from "../ui/drop-zone.js";
import { JobStatus } from "../ui/job-status.js";
import { grouped, plural } from "../ui/numbers.js";
import { Figure, SelectField, TextField } from "../ui/parts.js";
import { Warnings } from "../ui/warnings.js";
import { Wrappable } from "../ui/wrappable.js";
import { BufferMap } from "./buffer-map.js";
import type { LaidOut, LayoutSettings } from "./lay-out.js";
import { GroupTable, TensorTable } from "./tables.js";
import { matches } from "./tensor-names.js";
import { useLayout } from "./use-layout.js";

const CASTS = ["f64", "f32", "bf16", "f16", "f8e4m3", "f8e5m2"] satisfies Dtype[];
const FORMAT_NAMES = { safetensors: "safetensors", gguf: "GGUF", "mamba-config": "Mamba backbone" };
const EXAMPLE: Opening = {
  kind: "layout",
  name: "config.json",
  files: [new File([JSON.stringify({ d_model: 200, n_layer: 4 })], "config.json")],
  settings: { align: "256", dtype: "bf16", inputDim: "80" },
};

function Summary({ layout }: { layout: LaidOut }): VNode {
  const { totalBytes, paddingBytes, align, tensors, elements, groups } = layout;
  const dtypes = [...new Set(tensors.map(({ dtype }) => dtype))];
  const share = `${((100 * paddingBytes) / (totalBytes || 1)).toFixed(2)}%, to align on ${grouped(align)}`;
  return (
    <dl class="figures">
      <Figure label="Total" value={formatSize(totalBytes)} detail={plural(totalBytes, "byte")} />
      <Figure label="Padding" value={formatSize(paddingBytes)} detail={align === 1 ? "packed" : share} />
      <Figure label="Tensors" value={grouped(tensors.length)} detail={`of ${plural(groups.length, "kind")}`} />
      <Figure label="Elements" value={grouped(elements)} detail={dtypes.join(", ")} />
    </dl>
  );
}

/** The table of tensors starts below the first screen, so the filter's first match is also given beside its field. */
function FirstMatch({ passing }: { passing: LaidOut["tensors"] }): VNode {
  if (passing.length === 0) return <p class="first-match">No tensor's name matches the filter.</p>;
  const [{ name, offset, bytes }] = passing;
  return (
    <p class="first-match">
      <code>
        <Wrappable text={name} />
      </code>{" "}
      is at offset <b>{grouped(offset)}</b>, and takes {plural(bytes, "byte")}.
      {passing.length > 1 && ` The table below has ${grouped(passing.length - 1)} more.`}
    </p>
  );
}

export function LayoutView({ opening, chooseFiles, open }: ViewProps): VNode {
  const { job, shown, typed, isStale, type } = useLayout(opening);
  const remembered = useOpening(opening, shown?.opening, () => EXAMPLE, open);
  const passing = useMemo(
    () => shown?.layout.tensors.filter(({ name }) => matches(name, typed.filter)) ?? [],
    [shown, typed.filter],
  );

  if (!shown) {
    return (
      <div class="stack">
        <JobStatus job={job} />
        <DropZone title="Drop a checkpoint or a config" chooseFiles={chooseFiles} {...remembered}>
          <p>
            A safetensors or GGUF file, a folder of shards (or all its files at once), or a Mamba{" "}
            <code>config.json</code>. You see where each tensor would lie in one flat buffer. Only the headers are read,
            so the size does not matter.
          </p>
        </DropZone>
      </div>
    );
  }

  const { filter, ...settings } = typed;
  const change = (key: keyof LayoutSettings) => (value: string) => type({ [key]: value });
  const setFilter = (text: string): void => type({ filter: text });
  const { layout } = shown;
  const isConfig = layout.format === "mamba-config";
  const casts = [...new Set([...CASTS, settings.dtype])].filter(Boolean);
  return (
    <div class="stack">
      <div class="toolbar">
        <div class="file-name">
          <h2>{shown.opening.name}</h2>
          <p class="muted">{FORMAT_NAMES[layout.format]}, laid out in one flat buffer.</p>
        </div>
        <TextField label="Align" placeholder="packed" value={settings.align} onInput={change("align")} />
        <SelectField
          label="Cast floats to"
          value={settings.dtype}
          choices={[["", isConfig ? "default" : "as stored"], ...casts.map((dtype) => [dtype, dtype] as const)]}
          onChange={change("dtype")}
        />
        {(isConfig || settings.inputDim !== "") && (
          <TextField
            label="Input width"
            placeholder="the model's"
            value={settings.inputDim}
            onInput={change("inputDim")}
          />
        )}
        <TextField label="Filter" class="roomy" placeholder="part of a name" value={filter} onInput={setFilter} />
      </div>
      <div class="floats">
        <JobStatus job={job} />
      </div>
      <div class={`stack ${isStale ? "stale" : ""}`}>
        {filter.trim() !== "" && <FirstMatch passing={passing} />}
        <Warnings messages={layout.warnings.map(({ message }) => message)} />
        <Summary layout={layout} />
        <div class="layout-pictures">
          <BufferMap layout={layout} filter={filter} />
          <GroupTable layout={layout} onFilter={setFilter} />
        </div>
        <TensorTable layout={layout} passing={passing} filter={filter} />
      </div>
    </div>
  );
}
