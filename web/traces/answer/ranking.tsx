import { type Advice, type AdviceOption, formatSize, type RunFigures } from "memtwin";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { grouped, plural } from "../../ui/numbers.js";
import { Table } from "../../ui/table.js";
import { retryCount } from "./notes.js";

const OPTIONS_SHOWN = 4;

/** In whole MiB, so that it can be typed as the capacity. A rounded GiB could fall short. */
export const wholeMib = (bytes: number): string => `${bytes / 2 ** 20} MiB`;

function troublesOf({ retries, ooms }: Pick<RunFigures, "retries" | "ooms">): string[] {
  return [...(ooms > 0 ? [plural(ooms, "OOM")] : []), ...(retries > 0 ? [retryCount(retries)] : [])];
}

/** Lets a line of settings break between them, and before a value. */
export const Breakable = ({ text }: { text: string }): VNode => (
  <span>{text.split(/(?<=[,=:])/).flatMap((part) => [part, <wbr />])}</span>
);

/** Settings as a button that replays them. */
export function ConfigButton({ config, onTry }: { config: string; onTry: (config: string) => void }): VNode {
  return (
    <button type="button" class="link name config" onClick={() => onTry(config)}>
      <Breakable text={config || "default settings"} />
    </button>
  );
}

function Remarks({ option, advice }: { option: AdviceOption; advice: Advice }): VNode {
  const { config, peakReservedBytes, ooms, avoidsOom, alternatives } = option;
  const remarks = [
    config === advice.recordedConfig ? "the recorded settings" : config === advice.recommendedConfig && "recommended",
    avoidsOom && "gets past the OOM",
    ...troublesOf(option),
  ];
  const others = alternatives.filter(
    (other) => other.peakReservedBytes !== peakReservedBytes || Math.sign(other.ooms) !== Math.sign(ooms),
  );
  return (
    <>
      <span class={`remarks ${ooms > 0 ? "failing" : "muted"}`}>{remarks.filter(Boolean).join(", ")}</span>
      {others.map((other) => (
        <p class="remarks muted">
          If {other.assumption}: {[formatSize(other.peakReservedBytes), ...troublesOf(other)].join(", ")}
        </p>
      ))}
    </>
  );
}

/** The lines of `memtwin advise`, in its order. */
export function Ranking({ advice, onTry }: { advice: Advice; onTry: (config: string) => void }): VNode {
  const [showsAll, setShowsAll] = useState(false);
  const { options, recommendedConfig, lowerBoundBytes, arenaBytes } = advice;
  return (
    <div class="ranking">
      <Table
        rows={
          showsAll ? options : options.filter(({ config }, at) => at < OPTIONS_SHOWN || config === recommendedConfig)
        }
        columns={{
          "Settings (pick one to try it)": (option) => (
            <>
              <ConfigButton config={option.config} onTry={onTry} />
              <Remarks option={option} advice={advice} />
            </>
          ),
        }}
        numbers={{
          "Peak reserved": ({ peakReservedBytes, ooms }) => (
            <span class={ooms > 0 ? "failing" : ""}>{formatSize(peakReservedBytes)}</span>
          ),
          "Least capacity": ({ smallestCapacityBytes: bytes }) => (bytes === null ? "–" : wholeMib(bytes)),
        }}
      />
      <p class="muted bounds">
        <button type="button" class="link" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? "Show fewer" : `Show all ${grouped(options.length)} settings`}
        </button>{" "}
        The least capacity is the smallest limit found with no OOM. It can be under the peak, since at its limit PyTorch
        frees its cache. No allocator can do with less than {formatSize(lowerBoundBytes)}.
        {arenaBytes !== null && ` One with a single best-fit arena would need ${formatSize(arenaBytes)}.`}
      </p>
    </div>
  );
}
