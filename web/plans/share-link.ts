import type { Text } from "@codemirror/state";
import { formatSize, InputError, LimitError } from "memtwin";
import { bytesOfBase64 } from "../shell/base64.js";

// A link's fragment is `#plan=VERSION.DATA`. Browsers send no fragment to a server.
// In version 1, DATA is the JSON of a SharedPlan, as UTF-8, then zlib, then base64url with no padding.
const LINK_VERSION = 1;
const PREFIX = "#plan=";
/** Chromium opens no address over 2 MiB. */
const MAX_FRAGMENT_LENGTH = 2_000_000;
const MAX_UNPACKED_BYTES = 64 * 2 ** 20;

export interface PlanOptions {
  readonly leaks: boolean;
  /** As it was typed; empty for the default. */
  readonly capacity: string;
}

export interface SharedPlan extends PlanOptions {
  readonly text: string;
}

export function isPlanFragment(fragment: string): boolean {
  return fragment.startsWith(PREFIX);
}

export async function toFragment(doc: Text, { leaks, capacity }: PlanOptions): Promise<string> {
  const tooLong = new LimitError("This plan is too long for a link. Save it, and send the file.");
  if (doc.length > MAX_UNPACKED_BYTES) throw tooLong;
  const json = new Blob([JSON.stringify({ text: doc.toString(), leaks, capacity } satisfies SharedPlan)]);
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  if (json.size > MAX_UNPACKED_BYTES || (packed.byteLength * 4) / 3 > MAX_FRAGMENT_LENGTH) throw tooLong;
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return `${PREFIX}${LINK_VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

async function unpack(data: string): Promise<unknown> {
  const packed = bytesOfBase64(data.replaceAll("-", "+").replaceAll("_", "/"));
  const reader = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const chunks = [];
  for (let bytes = 0, next = await reader.read(); !next.done; next = await reader.read()) {
    chunks.push(next.value);
    if ((bytes += next.value.length) <= MAX_UNPACKED_BYTES) continue;
    await reader.cancel();
    throw new LimitError(`The link unpacks to over the limit of ${formatSize(MAX_UNPACKED_BYTES)}.`);
  }
  return JSON.parse(await new Blob(chunks).text());
}

export async function fromFragment(fragment: string): Promise<SharedPlan> {
  const damaged = new InputError("The link is cut off or damaged. Ask for it again, and copy all of it.");
  const [, version, data] = /^([1-9]\d{0,8})\.(.*)$/.exec(fragment.slice(PREFIX.length)) ?? [];
  if (version === undefined) throw damaged;
  if (Number(version) > LINK_VERSION) {
    throw new InputError(
      `The link is of version ${version}, and this page reads up to version ${LINK_VERSION}. Open it in a newer memtwin.`,
    );
  }
  const value = await unpack(data).catch((error: unknown) => {
    throw error instanceof LimitError ? error : damaged;
  });
  const { text, leaks, capacity } = (value ?? {}) as Record<string, unknown>;
  if (typeof text !== "string" || typeof leaks !== "boolean" || typeof capacity !== "string") throw damaged;
  return { text, leaks, capacity };
}
