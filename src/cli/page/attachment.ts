import { readFileSync } from "node:fs";
import { InputError, orElse } from "../../core/support/index.js";
import type { FileKind } from "../../formats/file-kind.js";

const PAGE_URL = new URL("../../playground.html", import.meta.url);
const MARKER = "<!-- attachment -->";
/** A multiple of 3, so that the pieces of base64 join with no padding between them. */
const PIECE_BYTES = 3 * 2 ** 18;

/** A `workload` is a CSV of lifetimes or an RMM log, and a `comparison` is two snapshots. */
export type AttachmentKind = FileKind | "workload" | "comparison";

/** What a page opens with. web/shell/attachment.ts reads it back. */
export interface Attachment {
  readonly kind: AttachmentKind;
  readonly name: string;
  /** `size` is a file's true size, where `data` holds only its start. */
  readonly files: readonly { name: string; data: Buffer; size?: number }[];
  readonly isFolder?: boolean;
  readonly settings: Readonly<Record<string, string | boolean | undefined>>;
}

function* elementsOf({ files, ...rest }: Attachment): Generator<string> {
  const sizes = files[0].size === undefined ? undefined : files.map(({ size }) => size);
  const head = JSON.stringify({ ...rest, names: files.map(({ name }) => name), sizes });
  // Neither this JSON nor base64 holds a "<", so nothing in a file or its name can end the element.
  yield `<script class="attachment" type="application/json">${head.replaceAll("<", "\\u003c")}</script>\n`;
  for (const { data } of files) {
    yield '<script class="attachment" type="text/plain">';
    for (let at = 0; at < data.length; at += PIECE_BYTES) yield data.toString("base64", at, at + PIECE_BYTES);
    yield "</script>\n";
  }
}

/** The whole HTML file, in pieces. */
export function pageWith(attachment: Attachment | undefined): string[] {
  const page = orElse(() => readFileSync(PAGE_URL, "utf8"), undefined);
  if (page === undefined) throw new InputError("This copy of memtwin has no page. Build it with `npm run build:web`.");
  const at = page.indexOf(MARKER);
  return [page.slice(0, at), ...(attachment ? elementsOf(attachment) : []), page.slice(at + MARKER.length)];
}
