import { useEffect, useState } from "preact/hooks";
import { isLike, keep, readKept } from "./kept.js";
import type { Opening, OpeningKind } from "./opening.js";

const MOST_FILES_REMEMBERED = 20;

/** Only a file's name and the settings typed for it are kept. Its contents are private, and may be very large. */
interface Remembered {
  readonly name: string;
  readonly isExample: boolean;
  readonly settings?: unknown;
}

/** The latest first. */
const rememberedOf = (kind: OpeningKind): Remembered[] =>
  readKept(
    `${kind}.files`,
    (list) => Array.isArray(list) && list.every((each) => isLike({ name: "", isExample: false }, each)),
  ) ?? [];

const isOf = (opening: Opening, { name, isExample }: Remembered): boolean =>
  name === opening.name && isExample === (opening.isExample ?? false);

/** What was last typed for a file of this name, or `initial` if nothing was. */
export function keptSettings<Typed>(opening: Opening, initial: Typed): Typed {
  const settings = rememberedOf(opening.kind).find((each) => isOf(opening, each))?.settings;
  return isLike(initial, settings) ? (settings as Typed) : initial;
}

export function keepSettings(opening: Opening, settings: unknown): void {
  const others = rememberedOf(opening.kind).filter((each) => !isOf(opening, each));
  const latest: Remembered = { name: opening.name, isExample: opening.isExample ?? false, settings };
  keep(`${opening.kind}.files`, [latest, ...others].slice(0, MOST_FILES_REMEMBERED));
}

/**
 * Remembers the name of the file that a view has `shown`, which is not the last `opening` if that could not be read.
 * After a reload the example opens again by itself; any other file must be chosen again, and `wasOpen` is its name. The
 * result is meant to be spread into the view's `DropZone`.
 */
export function useOpening(
  opening: Opening | undefined,
  shown: Opening | undefined,
  example: () => Opening,
  open: (opening: Opening) => void,
): { wasOpen: string | undefined; openExample: () => void } {
  const [last] = useState(() => rememberedOf(example().kind).at(0));
  const openExample = (): void => open({ ...example(), isExample: true });
  useEffect(() => {
    if (!opening && last?.isExample) openExample();
  }, []);
  // A file's answer is at the top, and a drop may come while the page is scrolled far down.
  useEffect(() => {
    if (opening) scrollTo(0, 0);
  }, [opening]);
  useEffect(() => {
    if (shown) keepSettings(shown, rememberedOf(shown.kind).find((each) => isOf(shown, each))?.settings);
  }, [shown]);
  return { wasOpen: last?.isExample ? undefined : last?.name, openExample };
}
