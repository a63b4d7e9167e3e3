import { bytesOfBase64 } from "./base64.js";
import type { Opening } from "./opening.js";

/** What `memtwin view` put into the page: one element that describes it, then one for each file's bytes. */
export function readAttachment(): Opening | undefined {
  const [head, ...bodies] = document.querySelectorAll("script.attachment");
  if (!head) return undefined;
  const { names, ...opening } = JSON.parse(head.textContent) as Omit<Opening, "files"> & { names: string[] };
  return { ...opening, files: names.map((name, at) => new File([bytesOfBase64(bodies[at].textContent)], name)) };
}

let id: string | undefined;

/** Tells the files inside one page from those inside another. A gzipped file ends with its checksum, so its end is enough. */
export function attachmentId(): string | undefined {
  const [head, ...bodies] = document.querySelectorAll("script.attachment");
  if (head) id ??= [head.textContent, ...bodies.map((body) => body.textContent.slice(-16))].join();
  return id;
}
