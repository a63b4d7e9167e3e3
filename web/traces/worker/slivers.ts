export type Rgb = readonly [red: number, green: number, blue: number];

/** Red, green and blue, each weighted by coverage, and then the coverage. */
const CHANNELS = 4;

/** Rows or columns of pixels. A cell holds its difference from the one before, so a line of any length takes two writes. */
class Lines {
  private readonly cells: Float32Array;
  readonly stride: number;

  constructor(count: number, length: number) {
    this.stride = (length + 2) * CHANNELS;
    this.cells = new Float32Array(count * this.stride);
  }

  /** Covers `from..to` along the lines, and `near..far` across them. */
  add(from: number, to: number, near: number, far: number, colour: Rgb): void {
    for (let line = Math.floor(near); line < far; line++) {
      const share = Math.min(far, line + 1) - Math.max(near, line);
      this.edge(line, from, share, colour);
      this.edge(line, to, -share, colour);
    }
  }

  sums(): Float32Array {
    const { cells, stride } = this;
    for (let start = 0; start < cells.length; start += stride) {
      for (let at = start + CHANNELS; at < start + stride; at++) cells[at] += cells[at - CHANNELS];
    }
    return cells;
  }

  private edge(line: number, position: number, share: number, colour: Rgb): void {
    const { cells } = this;
    const cell = Math.floor(position);
    const at = line * this.stride + cell * CHANNELS;
    const next = share * (position - cell);
    for (let channel = 0; channel < CHANNELS; channel++) {
      const value = channel < 3 ? colour[channel] : 1;
      cells[at + channel] += (share - next) * value;
      cells[at + CHANNELS + channel] += next * value;
    }
  }
}

/**
 * Draws rectangles that are a pixel or two thin, by the million. A canvas would be slow, and would lose the thinnest.
 * Here each pixel is as opaque as the share of it that they cover.
 */
export class Slivers {
  private readonly rows: Lines;
  private readonly columns: Lines;

  constructor(
    private readonly width: number,
    private readonly height: number,
  ) {
    this.rows = new Lines(height, width);
    this.columns = new Lines(width, height);
  }

  /** The rectangle lies inside the picture. */
  add(left: number, top: number, right: number, bottom: number, colour: Rgb): void {
    if (right - left > bottom - top) this.rows.add(left, right, top, bottom, colour);
    else this.columns.add(top, bottom, left, right, colour);
  }

  /** The picture, as an ImageData holds it. */
  pixels(): Uint8ClampedArray<ArrayBuffer> {
    const { width, height } = this;
    const [rows, columns] = [this.rows.sums(), this.columns.sums()];
    const pixels = new Uint8ClampedArray(width * height * CHANNELS);
    for (let y = 0, at = 0; y < height; y++) {
      for (let x = 0; x < width; x++, at += CHANNELS) {
        const inRow = y * this.rows.stride + x * CHANNELS;
        const inColumn = x * this.columns.stride + y * CHANNELS;
        const coverage = rows[inRow + 3] + columns[inColumn + 3];
        if (coverage < 1 / 255) continue;
        for (let channel = 0; channel < 3; channel++) {
          pixels[at + channel] = (rows[inRow + channel] + columns[inColumn + channel]) / coverage;
        }
        pixels[at + 3] = 255 * coverage;
      }
    }
    return pixels;
  }
}
