import { createRequire } from "node:module";
import type * as V8 from "node:v8";
import { formatSize, LimitError } from "../core/support/index.js";

const CHECK_EVERY = 4;
const CHECK_EVERY_BYTES = 2 ** 20;
/** V8 counts its young generation in the limit, though long-lived objects cannot stay there. */
const YOUNG_GENERATION_BYTES = 48 * 2 ** 20;
/** A large table doubles in one step, so the refusal has to come well before the end. */
const USABLE_SHARE = 0.75;

let calls = 0;
let uncheckedBytes = 0;
let announcedBytes = 0;

/** Throws while there is still room to explain, where V8 would abort the process. */
export function checkHeapRoom(): void {
  if (++calls % CHECK_EVERY === 0) requireRoom(0);
}

/** The same, for a caller that knows about how much it will take next. */
export function checkHeapRoomFor(bytes: number): void {
  if ((uncheckedBytes += bytes) < CHECK_EVERY_BYTES) return;
  // Memory from earlier calls may still be in the young generation, and V8 will promote it all at once.
  const youngBytes = Math.min(announcedBytes, YOUNG_GENERATION_BYTES / 3);
  announcedBytes += uncheckedBytes;
  uncheckedBytes = 0;
  requireRoom(bytes + youngBytes);
}

function requireRoom(bytes: number): void {
  // Loaded late, since small inputs never get here and start-up time counts.
  const v8 = createRequire(import.meta.url)("node:v8") as typeof V8;
  const limitBytes = v8.getHeapStatistics().heap_size_limit - YOUNG_GENERATION_BYTES;
  const spaces = v8.getHeapSpaceStatistics().filter((space) => !space.space_name.startsWith("new_"));
  if (spaces.reduce((total, space) => total + space.space_used_size, bytes) < limitBytes * USABLE_SHARE) return;
  throw new LimitError(
    `This needs more of memtwin's own memory than Node's heap limit of ${formatSize(limitBytes)} allows. ` +
      "Raise it with NODE_OPTIONS=--max-old-space-size=MEGABYTES.",
  );
}
