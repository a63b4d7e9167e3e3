// Texts that the user typed. Unlike a setting, one tab's text must not overwrite another's in the lasting storage.
// So that holds a list of drafts, the latest first, and a tab replaces only the drafts that it started from or wrote.
import { placeOf, unlessRefused } from "./kept.js";

interface Draft<Value> {
  readonly id: number;
  /** The file that was inside the page. */
  readonly attachment?: string;
  readonly value: Value;
  /** Set only in the storage of the tab that wrote it. */
  readonly isOwn?: boolean;
}

export interface Drafts<Value> {
  /** What this tab last kept, or for a new tab what any did. */
  readonly latest: Value | undefined;
  /** What other tabs left, and what was typed over the file that this page held before it was written again. */
  readonly others: readonly Value[];
  /** Takes the place of `latest` and `others`. Gives false if the browser refused it. */
  keep(value: Value): boolean;
}

/** Call it once for each key. */
export function openDrafts<Value>(key: string, isValid: (value: unknown) => boolean): Drafts<Value> {
  const { name, attachment } = placeOf(key);
  const read = (storage: () => Storage): Draft<Value>[] | undefined =>
    unlessRefused(() => (JSON.parse(storage().getItem(name)!) as Draft<Value>[]).filter(({ value }) => isValid(value)));
  const write = (storage: () => Storage, drafts: Draft<Value>[]): boolean =>
    unlessRefused(() => (storage().setItem(name, JSON.stringify(drafts)), true)) ?? false;
  const [ofTab, lasting] = [() => sessionStorage, () => localStorage];

  const first = read(ofTab) ?? read(lasting) ?? [];
  if (first.length > 0) write(ofTab, first);
  const replaced = new Set(first.map(({ id }) => id));
  const latest = first.find((draft) => draft.attachment === attachment);

  // A tab that started from this one's draft has replaced it, though it was still in use here.
  addEventListener("pagehide", () => {
    const own = read(ofTab)?.find(({ isOwn }) => isOwn);
    const all = read(lasting) ?? [];
    if (own && !all.some(({ id }) => id === own.id)) write(lasting, [...all, { ...own, isOwn: undefined }]);
  });

  return {
    latest: latest?.value,
    others: first.filter((draft) => draft !== latest).map(({ value }) => value),
    keep(value) {
      const draft = { id: Math.random(), attachment, value };
      const others = (read(lasting) ?? []).filter(({ id }) => !replaced.has(id));
      replaced.add(draft.id);
      return [write(ofTab, [{ ...draft, isOwn: true }]), write(lasting, [draft, ...others])].every(Boolean);
    },
  };
}
