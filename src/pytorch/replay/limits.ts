import { InputError } from "../../core/support/index.js";
import type { AllocatorSettings } from "../model/settings.js";
import type { Reading } from "./reading.js";

interface Limits {
  /** The limit on reserved bytes; undefined where it is the recording's own. */
  readonly capacity: number | undefined;
  /** Whether the limit is the card's whole memory, and not a fraction of it. */
  readonly isCard: boolean;
  readonly collectAboveBytes: number;
}

/** The recorded fraction needs no card, since the recording shows what it did. For another, a capacity stands in. */
function cardFor({ recording }: Reading, fraction: number, capacity?: number): number | undefined {
  if (fraction === recording.settings.memoryFraction) return undefined;
  if (capacity !== undefined) return capacity;
  throw new InputError(
    `per_process_memory_fraction:${fraction} is a share of the card's memory, which a snapshot does not record. ` +
      "Give the card's size, or a capacity to stand in for it.",
  );
}

/** Works out the limit, and where garbage collection starts, from a capacity, a card's size and the memory fraction. */
export function limitsOf(
  reading: Reading,
  { memoryFraction, collectionThreshold }: AllocatorSettings,
  askedCapacity: number | undefined,
  askedCardBytes: number | undefined,
): Limits {
  const { limit, settings: recorded } = reading.recording;
  const cardBytes =
    askedCardBytes ?? (memoryFraction === undefined ? undefined : cardFor(reading, memoryFraction, askedCapacity));
  const shareBytes = cardBytes === undefined ? Infinity : Math.floor((memoryFraction ?? 1) * cardBytes);
  let capacity = askedCapacity;
  if (shareBytes < Infinity) {
    const wasRecordedFraction = recorded.memoryFraction !== undefined && !limit.ofDevice && !reading.setsFraction;
    if (shareBytes < (capacity ?? (wasRecordedFraction ? Infinity : limit.bytes))) capacity = shareBytes;
  }
  const isCard = memoryFraction === undefined && capacity !== undefined && capacity === cardBytes;

  // PyTorch collects garbage only under a memory fraction, and its threshold is a share of that.
  if (collectionThreshold === 0 || (memoryFraction === undefined && !reading.setsFraction)) {
    return { capacity, isCard, collectAboveBytes: Infinity };
  }
  const fractionBytes = memoryFraction !== undefined && shareBytes < Infinity ? shareBytes : capacity;
  if (fractionBytes === undefined && collectionThreshold === recorded.collectionThreshold) {
    return { capacity, isCard, collectAboveBytes: limit.collectAboveBytes };
  }
  return { capacity, isCard, collectAboveBytes: Math.floor(collectionThreshold * (fractionBytes ?? limit.bytes)) };
}
