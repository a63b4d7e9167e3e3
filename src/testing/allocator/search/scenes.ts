// Patterns that random steps almost never build up.
import type { Choices } from "../../plans/choices.js";
import type { Step } from "../steps.js";

/** More than an 8-bit count can hold. */
const MANY_HOLDERS = 300;

export function* manyHolders(): Generator<Step> {
  for (let holder = 0; holder < MANY_HOLDERS; holder++) yield { op: "retain", pick: -1 };
  for (let holder = 0; holder < MANY_HOLDERS; holder++) yield { op: "free", pick: -1 };
}

/**
 * Blocks are freed in a burst while a slow stream still reads them, and are then asked for again, which overruns a
 * queue or a ring of events. Those past `slowBlocks` are read by a stream that finishes first.
 */
function* backlog(
  blocks: number,
  slowBlocks: number,
  freesWhereRead: boolean,
  [owner, slow, quick]: number[],
): Generator<Step> {
  const ids = Array.from({ length: blocks }, (_, at) => `backlog ${at}`);
  const allocations = ids.map((id): Step => ({ op: "allocate", id, bytes: 1, stream: owner }));

  yield* allocations;
  for (const [at, id] of ids.entries()) {
    const stream = at < slowBlocks ? slow : quick;
    yield { op: "use", id, stream };
    yield { op: "free", id, stream: freesWhereRead ? stream : undefined };
  }
  if (slowBlocks < blocks) yield { op: "sync", stream: quick };
  yield* allocations;
  for (const id of ids) yield { op: "free", id };
  // Without this, the next backlog would be served from this one's leftovers, and not from its own blocks.
  yield { op: "sync" };
}

export function* backlogs(blocks: number, streams: number, choices: Choices): Generator<Step> {
  const first = choices.below(streams);
  const roles = [0, 1, 2].map((role) => (first + role) % streams);
  yield* backlog(blocks, blocks, choices.oneIn(2), roles);
  for (const freesWhereRead of [false, true]) yield* backlog(blocks, 1, freesWhereRead, roles);
}
