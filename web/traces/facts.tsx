import { formatSize, type StackFrame } from "memtwin";
import type { VNode } from "preact";
import { exactSize, grouped } from "../ui/numbers.js";
import { Wrappable } from "../ui/wrappable.js";
import type { Facts } from "./worker/inspect.js";
import type { StackAdvice } from "./worker/stack-advice.js";
import type { StillPiece, StillSegment } from "./worker/still.js";

const hex = (value: number): string => `0x${value.toString(16)}`;

function placeOf(address: number, stream: number): string {
  // A profiler's trace does not tell the stream of memory that none of its events touch.
  const name = stream < 0 ? "an unknown stream" : `stream ${hex(stream)}`;
  return `at ${hex(address)}, on ${stream === 0 ? "the default stream" : name}`;
}

const BlockHead = (props: { bytes: number; requestedBytes: number; site: string | undefined }): VNode => (
  <>
    <p>
      <b>{formatSize(props.bytes)}</b> block, for a request of {exactSize(props.requestedBytes)}
    </p>
    {props.site && <code>{props.site}</code>}
  </>
);

/** A block or a segment of the map, in words. */
export function FactList({ facts, eventCount }: { facts: Facts; eventCount: number }): VNode {
  const { address, bytes, startEvent, endEvent, stream } = facts;
  const from = startEvent < 0 ? "before the trace" : `event ${grouped(startEvent)}`;
  const until = (event: number): string => (event >= eventCount ? "the end" : `event ${grouped(event)}`);
  return (
    <div class="facts">
      {facts.is === "block" ? (
        <BlockHead {...facts} />
      ) : (
        <p>
          Free here, in a segment of <b>{formatSize(bytes)}</b>
        </p>
      )}
      <p class="muted">
        From {from} to {until(endEvent)}, {placeOf(address, stream)}.
        {facts.is === "block" &&
          facts.freedEvent + 1 < endEvent &&
          ` Freed ${facts.freedEvent < 0 ? "before the trace" : `at ${until(facts.freedEvent)}`}, but in use by another stream.`}
      </p>
    </div>
  );
}

/** A piece of a segment in a snapshot with no history, in words. */
export function StillFacts({ segment, piece }: { segment: StillSegment; piece: StillPiece }): VNode {
  const { offset, bytes, block } = piece;
  return (
    <div class="facts">
      {block ? (
        <BlockHead bytes={bytes} requestedBytes={block.requestedBytes} site={block.origin.site} />
      ) : (
        <p>
          <b>{exactSize(bytes)}</b> free
        </p>
      )}
      <p class="muted">
        Offset {grouped(offset)} in a segment of {formatSize(segment.bytes)},{" "}
        {placeOf(segment.address + offset, segment.stream)}.{block?.pending && " Freed, but in use by another stream."}
      </p>
    </div>
  );
}

export const HowToRecord = ({ reason, call }: StackAdvice): VNode => (
  <p class="how-to-record">
    {reason}{" "}
    <code>
      <Wrappable text={call} />
    </code>
  </p>
);

/** C++ frames and a profiler's operators have no line, and some have no file. */
const frameLine = ({ file, line, name }: StackFrame): string =>
  file === "??" ? name : `${file}${line > 0 ? `:${line}` : ""} ${name}`;

/** A block's stack, innermost call first, and how to record what it lacks. */
export function StackOf({ frames, advice }: { frames: readonly StackFrame[]; advice?: StackAdvice }): VNode {
  return (
    <div class="frames stack" aria-live="off">
      {advice && <HowToRecord {...advice} />}
      {frames.length > 0 && (
        <pre>
          {frames.map((frame) => (
            <div>
              <Wrappable text={frameLine(frame)} />
            </div>
          ))}
        </pre>
      )}
    </div>
  );
}
