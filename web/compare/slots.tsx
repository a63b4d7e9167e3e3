import type { VNode } from "preact";
import { Icon } from "../ui/icon.js";
import { plural } from "../ui/numbers.js";
import type { Pair } from "./use-pair.js";
import { RUN_NAMES, settingsName } from "./words.js";

/** The two files, each with a way to replace it, and a way to swap them. */
export function Slots({ pair, choose }: { pair: Pair; choose: (place: number) => void }): VNode {
  const { slots, compared } = pair;
  const runs = compared && [compared.comparison.a, compared.comparison.b];
  const slot = (place: number): VNode => {
    const [name, file, run] = [RUN_NAMES[place], slots[place]?.file, runs?.[place]];
    const facts = run && [`cuda:${run.device}`, settingsName(run.config), run.ooms > 0 && plural(run.ooms, "OOM")];
    return (
      <div class={`slot ${file ? "" : "empty"}`}>
        <b class="letter">{name}</b>
        <div class="file-name">
          <h2>{file?.name ?? "No file yet"}</h2>
          <p class="muted">{facts?.filter(Boolean).join(", ") ?? (file ? "Ready" : "Drop it here, or choose it")}</p>
        </div>
        <button type="button" class={file ? "" : "primary"} onClick={() => choose(place)}>
          {file ? "Replace" : "Choose"} {name}
        </button>
      </div>
    );
  };
  return (
    <div class="slots">
      {slot(0)}
      <button type="button" onClick={pair.swap}>
        <Icon name="swap" /> Swap
      </button>
      {slot(1)}
    </div>
  );
}
