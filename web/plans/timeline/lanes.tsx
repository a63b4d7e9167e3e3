import type { Timeline } from "memtwin";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { clamp } from "../../ui/numbers.js";
import { useSize } from "../../ui/use-size.js";
import { useLatest } from "../../worker/use-latest.js";
import { LaneIndex, type LaneOutline, type LaneWindow } from "../worker/lane-index.js";
import { LaneGeometry, NAMES_HEIGHT, ROW_HEIGHT } from "./lane-geometry.js";
import { LanePicture } from "./lane-picture.js";

/** Browsers cap an element's height. Past this, one pixel of scrolling moves the rows by more than one. */
const MOST_SCROLL_HEIGHT = 8_000_000;
const PADDING = 4;

export interface LaneSource {
  readonly outline: LaneOutline;
  window(first: number, last: number): Promise<LaneWindow>;
}

export interface Stepping {
  /** -1 before the first op. */
  readonly step: number;
  readonly onStep: (step: number) => void;
}

const topOf = (step: number): number => NAMES_HEIGHT + PADDING + step * ROW_HEIGHT;

/** A lane for the host and for each stream. Only the rows in sight exist, so a plan of any length scrolls freely. */
export function Lanes({ source, step, onStep }: Stepping & { source: LaneSource }): VNode {
  const { outline } = source;
  const { stepCount } = outline;
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);

  const fullHeight = topOf(stepCount) + PADDING;
  const scrollHeight = Math.min(fullHeight, MOST_SCROLL_HEIGHT);
  const speed = fullHeight === scrollHeight ? 1 : (fullHeight - height) / (scrollHeight - height);
  const hiddenPixels = clamp(scrollTop * speed, 0, fullHeight - height);
  const first = Math.floor(hiddenPixels / ROW_HEIGHT);
  const [from, to] = [Math.max(0, first - 1), first + Math.ceil(height / ROW_HEIGHT)];
  const shown = useLatest(async () => ({ first, window: await source.window(from, to) }), [source, first, to]);
  // Until the worker has sent the new rows the old ones stay in sight, so a fast scroll never shows a blank.
  const drawnFrom = shown ? clamp(hiddenPixels, shown.first * ROW_HEIGHT, (shown.first + 1) * ROW_HEIGHT) : 0;
  const geometry = new LaneGeometry(outline, 1 + (shown?.window.lanes.length ?? 0), width);
  const lane = shown?.window.rows.find((row) => row.step === step)?.lane;

  useLayoutEffect(() => {
    const element = scroller.current!;
    if (step < 0 || height === 0) return;
    const isInSight = topOf(step) - hiddenPixels >= NAMES_HEIGHT && topOf(step + 1) - hiddenPixels <= height;
    if (!isInSight) element.scrollTop = (topOf(step) - height / 2) / speed;
    setScrollTop(element.scrollTop);
  }, [step, source, height]);

  useLayoutEffect(() => {
    if (lane === undefined) return;
    const element = scroller.current!;
    const left = geometry.left(lane);
    element.scrollLeft = clamp(element.scrollLeft, left + geometry.laneWidth - width, left - geometry.left(0));
  }, [step, lane]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const target = { ArrowUp: step - 1, ArrowDown: step + 1, Home: 0, End: stepCount - 1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    onStep(target);
  };

  return (
    <div
      class="lanes"
      ref={scroller}
      tabIndex={0}
      role="group"
      aria-label="Lanes. The up and down keys step through the ops."
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: `${scrollHeight}px`, minHeight: "100%", width: `${geometry.width}px` }}>
        <div class="window" style={{ height: `min(${height}px, 100%)` }}>
          {shown && (
            <LanePicture
              window={shown.window}
              top={(index) => topOf(index) - drawnFrom}
              showsGpus={outline.hasSeveralGpus}
              {...{ geometry, height, step, onStep }}
            />
          )}
        </div>
      </div>
    </div>
  );
}

/** The lanes of a timeline that is small enough to be held by the page itself. */
export function TimelineLanes({ timeline, ...stepping }: Stepping & { timeline: Timeline }): VNode {
  const source = useMemo((): LaneSource => {
    const index = new LaneIndex(timeline);
    return { outline: index.outline, window: (first, last) => Promise.resolve(index.window(first, last)) };
  }, [timeline]);
  return <Lanes source={source} {...stepping} />;
}
