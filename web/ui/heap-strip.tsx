import { formatSize } from "memtwin";
import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { describe, drawnOf, type HeapPiece, indexAfterKey, nearestTo, type Stretch } from "./heap-pieces.js";
import { clamp, exactSize, grouped } from "./numbers.js";
import { Readout, ReadoutButton, Tooltip } from "./tooltip.js";
import { useSize } from "./use-size.js";

export type { HeapPiece };

const NAMED_FROM_PIXELS = 14;
const SIZED_FROM_PIXELS = 44;
/** A browser rounds each length down, which would leave seams between neighbours that look like free bytes. */
const OVERLAP_PIXELS = 0.05;
const MOST_DESCRIBED = 24;
const NONE = -1;

export interface HeapStripProps {
  readonly pieces: readonly HeapPiece[];
  /** How far along the strip an offset lies, from 0 to 1. */
  readonly shareOf: (offset: number) => number;
  /** Its name for a screen reader. By default, a list of its pieces. */
  readonly label?: string;
  /** Gets the index of each piece that the user picks. */
  readonly onPick?: (index: number) => void;
  /** For a caller that keeps the pick and shows its details itself: the picked index, or -1. */
  readonly picked?: number;
}

const PieceFacts = ({ piece: { name = "free", offset, bytes } }: { piece: HeapPiece }): VNode => (
  <p>
    <b>{name}</b>
    <br />
    {exactSize(bytes)} at offset {grouped(offset)}
  </p>
);

/** A heap from left to right. It is a slider over its pieces, so that keys and taps reach even those too narrow to see. */
export function HeapStrip({ pieces, shareOf, label, onPick, picked }: HeapStripProps): VNode {
  const strip = useRef<HTMLDivElement>(null);
  const size = useSize(strip);
  const [cursor, setCursor] = useState({ index: 0, isShown: false });
  const [hover, setHover] = useState<{ index: number; x: number; y: number }>();
  const last = pieces.length - 1;
  const index = Math.min(picked === undefined || picked === NONE ? cursor.index : picked, last);
  const isShown = last >= 0 && (picked === undefined ? cursor.isShown : picked !== NONE);

  const stretchOf = ({ offset, bytes }: HeapPiece): Stretch => {
    const left = shareOf(offset) * size.width;
    return { left, width: shareOf(offset + bytes) * size.width - left };
  };
  const styleOf = ({ left, width }: Stretch, leastPixels: number): Record<string, string> => ({
    left: `min(${left}px, 100% - ${leastPixels}px)`,
    width: `${width + OVERLAP_PIXELS}px`,
  });
  const drawn = useMemo(
    () =>
      drawnOf(pieces, stretchOf).map((at) => {
        const { name, bytes, mark } = pieces[at];
        const { left, width } = stretchOf(pieces[at]);
        return (
          <div
            class={`${name === undefined ? "free" : "used"} ${width >= 4 ? "roomy" : ""} ${mark ?? ""}`}
            style={styleOf({ left, width }, mark ? 5 : 1)}
            data-index={at}
          >
            {width >= (name ? NAMED_FROM_PIXELS : SIZED_FROM_PIXELS) && <b>{name ?? "free"}</b>}
            {width >= SIZED_FROM_PIXELS && <span>{formatSize(bytes)}</span>}
          </div>
        );
      }),
    [pieces, shareOf, size],
  );
  if (last < 0) return <div class="heap" ref={strip} role="img" aria-label={label ?? "empty"} />;

  const pick = (wanted: number): void => {
    setCursor({ index: clamp(wanted, 0, last), isShown: true });
    setHover(undefined);
    onPick?.(clamp(wanted, 0, last));
  };
  const hide = (): void => setCursor((old) => ({ ...old, isShown: false }));
  const drawnUnder = ({ target }: Event): number =>
    Number((target as Element).closest<HTMLElement>("[data-index]")?.dataset.index ?? NONE);
  const onClick = (event: MouseEvent): void => {
    const pixel = event.x - strip.current!.getBoundingClientRect().left;
    pick(drawnUnder(event) === NONE ? nearestTo(pixel, pieces.map(stretchOf)) : drawnUnder(event));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape") return hide();
    const wanted = indexAfterKey(event.key, index, pieces.length);
    if (wanted === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    // The first arrow shows where the cursor is, so that the piece there is not passed over.
    pick(!isShown && event.key.startsWith("Arrow") ? index : wanted);
  };
  const hovered = hover && !(isShown && hover.index === index) ? pieces[hover.index] : undefined;

  return (
    <>
      <div
        class="heap"
        ref={strip}
        tabIndex={0}
        role="slider"
        aria-label={
          label ?? (last < MOST_DESCRIBED ? pieces.map(describe).join("; ") : `${grouped(pieces.length)} extents`)
        }
        aria-valuemin={1}
        aria-valuemax={pieces.length}
        aria-valuenow={index + 1}
        aria-valuetext={describe(pieces[index])}
        onClick={onClick}
        onKeyDown={onKeyDown}
        onFocus={() => strip.current!.matches(":focus-visible") && setCursor({ index, isShown: true })}
        onBlur={hide}
        onPointerMove={(event) =>
          event.pointerType === "mouse" && setHover({ index: drawnUnder(event), x: event.x, y: event.y })
        }
        onPointerLeave={() => setHover(undefined)}
      >
        {drawn}
        {isShown && <span class="cursor" style={styleOf(stretchOf(pieces[index]), 6)} />}
      </div>
      {isShown && picked === undefined ? (
        <Readout anchor={strip}>
          <PieceFacts piece={pieces[index]} />
          <div class="joined">
            <ReadoutButton icon="previous" onClick={() => pick(index - 1)} />
            <ReadoutButton icon="next" onClick={() => pick(index + 1)} />
            <ReadoutButton icon="close" onClick={hide} />
          </div>
        </Readout>
      ) : (
        hovered && (
          <Tooltip x={hover!.x} y={hover!.y}>
            <PieceFacts piece={hovered} />
          </Tooltip>
        )
      )}
    </>
  );
}
