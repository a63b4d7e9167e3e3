// The editor's text to a Blob and back, in pieces, so that a plan of a million lines does not stall the page.
import { Text } from "@codemirror/state";
import { LINE_END } from "./desk-state.js";

const PIECE_LENGTH = 2 ** 21;
const MOST_BUSY_MS = 20;

let pausedAtMs = 0;

async function pauseIfBusy(): Promise<void> {
  if (performance.now() - pausedAtMs < MOST_BUSY_MS) return;
  // A timer would wait a whole second in a tab that is not in front.
  await new Blob(["."]).arrayBuffer();
  pausedAtMs = performance.now();
}

/** The text is a tree, and an edit makes new nodes only along one path. So all the others are encoded once. */
const blobs = new WeakMap<Text, Blob>();

export async function blobOf(doc: Text): Promise<Blob> {
  if (blobs.has(doc)) return blobs.get(doc)!;
  const parts: BlobPart[] = [];
  if (doc.length <= PIECE_LENGTH || !doc.children) {
    await pauseIfBusy();
    parts.push(doc.toString());
  } else for (const child of doc.children) parts.push(parts.length > 0 ? "\n" : "", await blobOf(child));
  return blobs.set(doc, new Blob(parts)).get(doc)!;
}

export async function docOfBlob(blob: Blob): Promise<Text> {
  const decoder = new TextDecoder();
  const lines: string[] = [];
  let unfinished = "";
  for (let at = 0; at < blob.size; at += PIECE_LENGTH) {
    const piece = decoder.decode(await blob.slice(at, at + PIECE_LENGTH).arrayBuffer(), { stream: true });
    unfinished += piece;
    if (!piece.includes("\n")) continue;
    const more = unfinished.split(LINE_END);
    unfinished = more.pop()!;
    for (const line of more) lines.push(line);
  }
  lines.push(unfinished);
  return Text.of(lines);
}
