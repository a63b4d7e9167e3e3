import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { HeapStrip } from "../../ui/heap-strip.js";
import { IconButton } from "../../ui/icon.js";
import { clamp } from "../../ui/numbers.js";
import { Card, Legend } from "../../ui/parts.js";
import { usePaging } from "../../ui/use-paging.js";
import { StackOf, StillFacts } from "../facts.js";
import type { StillSegment } from "../worker/still.js";
import { PickedSheet } from "./picked-sheet.js";
import { useReveal } from "./use-reveal.js";

const KEY = [
  ["used", "in use"],
  ["free", "reserved but free"],
] as const;

/** The segments of a snapshot with no history, each as a strip whose blocks can be picked. */
export function StillSegments({ segments }: { segments: readonly StillSegment[] }): VNode {
  const [shown, more] = usePaging(segments, 12);
  const [pick, setPick] = useState<{ segment: StillSegment; index: number }>();
  const rows = useRef<HTMLDivElement>(null);
  useReveal(() => rows.current!.querySelector(".heap:has(.cursor)"), pick);

  const piece = pick?.segment.pieces[pick.index];
  const step = (by: number) => (): void =>
    setPick((old) => old && { ...old, index: clamp(old.index + by, 0, old.segment.pieces.length - 1) });
  const steps = (
    <div class="steps joined">
      <IconButton icon="previous" label="Previous in the segment" onClick={step(-1)} />
      <IconButton icon="next" label="Next in the segment" onClick={step(1)} />
    </div>
  );
  return (
    <Card title="Segments, by their free bytes" class="segments" tools={<Legend entries={KEY} />}>
      <div class="body buffer-rows" ref={rows}>
        {shown.map((segment) => (
          <>
            <span class="muted">
              {formatSize(segment.freeBytes)} free
              <br />
              of {formatSize(segment.bytes)}
            </span>
            <HeapStrip
              label={`A segment of ${formatSize(segment.bytes)}, with ${formatSize(segment.freeBytes)} free`}
              pieces={segment.pieces}
              shareOf={(offset) => offset / segment.bytes}
              picked={pick?.segment === segment ? pick.index : -1}
              onPick={(index) => setPick({ segment, index })}
            />
          </>
        ))}
      </div>
      {more}
      <footer>Pick a block for its stack.</footer>
      {pick && piece && (
        <PickedSheet
          title={piece.block ? "Picked block" : "Free bytes"}
          tools={steps}
          onClose={() => setPick(undefined)}
        >
          <StillFacts segment={pick.segment} piece={piece} />
          {piece.block && <StackOf {...piece.block.origin} />}
        </PickedSheet>
      )}
    </Card>
  );
}
