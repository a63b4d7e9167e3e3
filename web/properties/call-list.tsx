import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { HeapStrip } from "../ui/heap-strip.js";
import { Icon } from "../ui/icon.js";
import { plural } from "../ui/numbers.js";
import { heapsOf, stretchedAxis } from "./heaps.js";
import type { Counterexample } from "./run-properties.js";

const MOST_DRIVER_CALLS = 6;

function DriverCalls({ calls = [] }: { calls?: readonly string[] }): VNode | null {
  if (calls.length === 0) return null;
  const rest = calls.length - MOST_DRIVER_CALLS;
  return (
    <ul class="driver-calls" aria-label="Calls of the driver">
      {calls.slice(0, MOST_DRIVER_CALLS).map((call) => (
        <li>{call}</li>
      ))}
      {rest > 0 && <li>and {plural(rest, "more call")}</li>}
    </ul>
  );
}

/** The last calls, each with what it asked of the driver and the blocks that were live after it. */
export function CallList({ failure }: { failure: Counterexample }): VNode {
  const { capacity, calls, ops, segments } = failure;
  const heaps = heapsOf(failure);
  const skipped = calls.length - heaps.length;
  const ranges = segments ?? [{ id: "the heap", offset: 0, bytes: capacity }];
  const ends = [...ranges, ...heaps.flat()].flatMap(({ offset, bytes }) => [offset, offset + bytes]);
  const shareOf = stretchedAxis([...new Set(ends)].sort((a, b) => a - b));
  const across = (from: number, to: number): Record<string, string> => ({
    left: `${shareOf(from) * 100}%`,
    width: `${(shareOf(to) - shareOf(from)) * 100}%`,
  });
  return (
    <>
      <p class="muted">
        Widths are not to scale. {segments && `It held ${plural(segments.length, "segment")} at the end.`}{" "}
        {skipped > 0 && `The first ${plural(skipped, "call")} are only in the test below.`}
      </p>
      <div class="heap-ruler">
        {ranges.map(({ id, offset, bytes }) => (
          <div style={across(offset, offset + bytes)}>
            {!segments && <span>0</span>}
            <span>{id}</span>
            <span>{formatSize(bytes)}</span>
          </div>
        ))}
      </div>
      <ol class="stack">
        {heaps.map((pieces, at) => (
          <li class={at === heaps.length - 1 ? "failing" : ""}>
            <code>
              <span class="muted">{skipped + at + 1}.</span> {calls[skipped + at]}
              {at === heaps.length - 1 && (
                <b>
                  <Icon name="bad" /> fails here
                </b>
              )}
            </code>
            <DriverCalls calls={ops[skipped + at].driverCalls} />
            {ends.length > 0 && <HeapStrip pieces={pieces} shareOf={shareOf} />}
          </li>
        ))}
      </ol>
    </>
  );
}
