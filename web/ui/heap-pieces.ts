import { exactSize, grouped } from "./numbers.js";

export interface HeapPiece {
  readonly offset: number;
  readonly bytes: number;
  /** Free bytes have none. */
  readonly name?: string;
  readonly mark?: "changed" | "wrong" | "padding";
}

/** Where a piece lies along a strip, in pixels. */
export interface Stretch {
  readonly left: number;
  readonly width: number;
}

export const describe = ({ name = "free", offset, bytes }: HeapPiece): string =>
  `${name}: ${exactSize(bytes)} at ${grouped(offset)}`;

/** The indexes of the pieces to draw. Of those that share a pixel only one is, so a million cost no more than a thousand. */
export function drawnOf(pieces: readonly HeapPiece[], stretchOf: (piece: HeapPiece) => Stretch): number[] {
  const drawn: number[] = [];
  const lastPixels = new Map<HeapPiece["mark"], number>();
  pieces.forEach((piece, index) => {
    const { left, width } = stretchOf(piece);
    if (width < 1) {
      if ((piece.name === undefined && !piece.mark) || Math.floor(left) === lastPixels.get(piece.mark)) return;
      lastPixels.set(piece.mark, Math.floor(left));
    }
    drawn.push(index);
  });
  return drawn;
}

/** The index of the piece that lies nearest to a pixel, or -1 if there are none. */
export function nearestTo(pixel: number, stretches: readonly Stretch[]): number {
  const gaps = stretches.map(({ left, width }) => Math.max(0, left - pixel, pixel - left - width));
  return gaps.indexOf(gaps.reduce((least, gap) => Math.min(least, gap), Infinity));
}

/** The index that a slider's key leads to from `index`, which may be past either end. Undefined for any other key. */
export function indexAfterKey(key: string, index: number, length: number): number | undefined {
  const tenth = Math.ceil(length / 10);
  return {
    ArrowLeft: index - 1,
    ArrowDown: index - 1,
    ArrowRight: index + 1,
    ArrowUp: index + 1,
    PageDown: index - tenth,
    PageUp: index + tenth,
    Home: 0,
    End: length - 1,
    Enter: index,
  }[key];
}
