import { useRef, useState } from "preact/hooks";
import { clamp } from "../../ui/numbers.js";
import { Stopped } from "../../worker/background.js";
import type { Stage } from "../stage.js";
import type { Run } from "../use-run.js";
import { framing, showing, type Viewport } from "../viewport.js";
import type { Facts } from "../worker/inspect.js";
import type { Direction } from "../worker/neighbours.js";

/** The block or segment that is picked on one run's map. */
export interface MapPick {
  readonly facts: Facts | undefined;
  /** Picks what lies in the middle of a small part of the map, or nothing if nothing does. */
  at(near: Viewport): void;
  /** Picks the next block that way, if there is one, and moves the mark and the camera to it. */
  step(direction: Direction): void;
  /** Whether the camera is zoomed to it. */
  readonly isFramed: boolean;
  /** Zooms to it, or from there back out to the whole run. */
  toggleZoom(): void;
  clear(): void;
}

/** How many bytes a map's full height stands for. Two maps share a scale, unless one would then be less than half full. */
export const fullBytesOf = (run: Run, stage: Stage): number => Math.min(stage.axisBytes, 2 * run.axisBytes) || 1;

/** Where something lies, in the camera's units. */
export function placeOnMap({ startEvent, endEvent, position, bytes }: Facts, fullBytes: number): Viewport {
  return {
    events: { from: Math.max(0, startEvent), to: endEvent },
    bytes: { from: position / fullBytes, to: (position + bytes) / fullBytes },
  };
}

export function usePick(run: Run, stage: Stage): MapPick {
  const [pick, setPick] = useState<{ run: Run; facts?: Facts }>();
  // Keys can come faster than the worker answers, so each change waits for the last, and starts from its result.
  const latest = useRef({ pick, moment: stage.moment, changes: Promise.resolve() }).current;
  latest.moment = stage.moment;
  const change = (next: (old: Facts | undefined) => Promise<Facts | undefined> | Facts | undefined): void => {
    latest.changes = latest.changes
      .then(async () => {
        const facts = await next(latest.pick?.run === run ? latest.pick.facts : undefined);
        setPick((latest.pick = { run, facts }));
      })
      .catch((error) => void (error instanceof Stopped || reportError(error)));
  };
  const { move, view, whole } = stage.camera;
  const fullBytes = fullBytesOf(run, stage);
  const facts = pick?.run === run ? pick.facts : undefined;
  const frame = facts && framing(whole, placeOnMap(facts, fullBytes));
  const isFramed = JSON.stringify(frame) === JSON.stringify(view);

  return {
    facts,
    isFramed,
    at: (near) => change(() => run.worker.run<Facts | undefined>((tasks) => tasks.factsAt(near))),
    step: (direction) =>
      change(async (old) => {
        const block = await run.worker.run((tasks) => tasks.neighbourOf(old, latest.moment, direction));
        if (!block) return old;
        const isInTime = direction === "earlier" || direction === "later";
        const event = clamp(
          isInTime ? block.startEvent : latest.moment,
          Math.max(0, block.startEvent),
          block.endEvent - 1,
        );
        stage.setMoment((latest.moment = event));
        const { bytes } = placeOnMap(block, fullBytes);
        move((before) => showing(before, whole, { events: { from: event, to: event + 1 }, bytes }));
        return block;
      }),
    toggleZoom: () =>
      change((old) => {
        move(() => (frame && !isFramed ? frame : whole));
        // A copy counts as a new pick, and so is scrolled into view.
        return old && { ...old };
      }),
    clear: () => change(() => undefined),
  };
}
