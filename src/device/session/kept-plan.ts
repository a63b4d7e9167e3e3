// A plan that stays in memory.
import { formatSize, LimitError } from "../../core/support/index.js";
import { PIECE_LENGTH } from "./plan-sink.js";

/** V8's longest string. */
const MAX_TEXT_LENGTH = 2 ** 29 - 24;
const MAX_KEPT_BYTES = 2 ** 31;

const USE_A_SINK = "open the device with { record: sink }, which keeps nothing";

/** Lengths of the start and of the end that two texts share. They do not overlap. */
function sharedEnds(one: string, other: string): [number, number] {
  const most = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && one.charCodeAt(start) === other.charCodeAt(start)) start++;
  while (start + end < most && one.charCodeAt(one.length - 1 - end) === other.charCodeAt(other.length - 1 - end)) end++;
  // UTF-8 cannot hold half of a surrogate pair.
  if (one.codePointAt(start - 1)! > 0xffff) start--;
  if (one.codePointAt(one.length - 1 - end)! > 0xffff) end--;
  return [start, end];
}

/**
 * A loop's ops differ little from round to round. So a line is kept as its difference from the last line of the same
 * sort (the same site and op name), and as bytes, which lie outside the JavaScript heap. An entry is `<sort>\n` for the
 * same line again, or `<sort> <shared start> <shared end> <middle>\n`.
 */
export class KeptPlan {
  private readonly sorts = new Map<string | undefined, Map<string, { readonly number: number; last: string }>>();
  private sortCount = 0;
  private chunks: Uint8Array[] = [];
  private pending = "";
  private keptBytes = 0;
  private readonly replaced = new Map<number, string>();
  private textLength = 0;

  constructor(private readonly maxKeptBytes = MAX_KEPT_BYTES) {}

  append(text: string, site?: string, opName = ""): void {
    if (this.keptBytes > this.maxKeptBytes) return;
    this.textLength += text.length;
    let ofSite = this.sorts.get(site);
    if (!ofSite) this.sorts.set(site, (ofSite = new Map()));
    let sort = ofSite.get(opName);
    if (!sort) ofSite.set(opName, (sort = { number: this.sortCount++, last: "\n" }));
    if (text === sort.last) this.pending += `${sort.number}\n`;
    else {
      const [start, end] = sharedEnds(text, sort.last);
      this.pending += `${sort.number} ${start} ${end} ${text.slice(start, text.length - end)}\n`;
      sort.last = text;
    }
    if (this.pending.length >= PIECE_LENGTH) this.seal();
  }

  replace(line: number, text: string, old: string): void {
    this.replaced.set(line, text);
    this.textLength += text.length - old.length;
  }

  /** The text so far, and then `tail`, in pieces of whole lines. */
  *pieces(tail: string): Generator<string> {
    this.requireKept();
    const lasts: string[] = [];
    let [line, piece] = [0, ""];
    for (const chunk of [...this.chunks, this.pending]) {
      const entries = typeof chunk === "string" ? chunk : new TextDecoder().decode(chunk);
      for (const [, number, start, end, middle] of entries.matchAll(/(\d+)(?: (\d+) (\d+) (.*))?\n/g)) {
        const last = lasts[+number] ?? "\n";
        // Joining makes one flat string, which holds on to no earlier line.
        if (start) lasts[+number] = [last.slice(0, +start), middle, last.slice(last.length - +end)].join("");
        piece += this.replaced.get(++line) ?? lasts[+number];
        if (piece.length < PIECE_LENGTH) continue;
        yield piece;
        piece = "";
      }
    }
    if (piece || tail) yield piece + tail;
  }

  text(tail: string): string {
    this.requireKept();
    const length = this.textLength + tail.length;
    if (length > MAX_TEXT_LENGTH) {
      throw new LimitError(
        `The plan has ${formatSize(length)} of text, and one string holds under ${formatSize(2 ** 29)}. ` +
          `Take it in pieces with toPlan(sink), or ${USE_A_SINK}.`,
      );
    }
    let text = "";
    // Reading a character makes V8 flatten the piece, which until then holds a string node for each line.
    for (const piece of this.pieces(tail)) text += (piece.charCodeAt(0), piece);
    return text;
  }

  private seal(): void {
    const chunk = new TextEncoder().encode(this.pending);
    this.pending = "";
    this.chunks.push(chunk);
    // Past the limit, drop the plan and let the program go on. `requireKept` reports the loss later.
    if ((this.keptBytes += chunk.length) > this.maxKeptBytes) this.chunks = [];
  }

  private requireKept(): void {
    if (this.keptBytes <= this.maxKeptBytes) return;
    throw new LimitError(
      `The plan was dropped when it took more than ${formatSize(this.maxKeptBytes)} of memory. For so long a run, ${USE_A_SINK}.`,
    );
  }
}
