// What the page keeps in the browser. Each value is written twice: to this tab's own storage, so that two tabs never
// take each other's work on a reload, and to the lasting storage, from which a new tab starts.
import { useRef, useState } from "preact/hooks";
import { attachmentId } from "./attachment.js";

/** The number is the version of the stored values. A later page must go on reading them. */
const PREFIX = "memtwin.1";
const SHARED_BY_ALL_PAGES = new Set(["theme"]);

interface Entry {
  /** The file inside the page. A page that is written again with another file does not show what was typed over the old one. */
  readonly attachment?: string;
  readonly value: unknown;
}

/** The name of a value in either storage, and the file inside the page that it belongs to. */
export function placeOf(key: string): { name: string; attachment?: string } {
  const attachment = SHARED_BY_ALL_PAGES.has(key) ? undefined : attachmentId();
  return { name: `${PREFIX}:${attachment === undefined ? "" : location.pathname}:${key}`, attachment };
}

/** A browser throws when its storage is full, or turned off. */
export function unlessRefused<Result>(use: () => Result): Result | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** Gives undefined if nothing is kept, or if what is kept is not valid. */
export function readKept<Value>(key: string, isValid: (value: unknown) => boolean): Value | undefined {
  const { name, attachment } = placeOf(key);
  return unlessRefused(() => {
    const text = sessionStorage.getItem(name) ?? localStorage.getItem(name);
    if (text === null) return undefined;
    unlessRefused(() => sessionStorage.setItem(name, text));
    const entry = JSON.parse(text) as Entry;
    return entry.attachment === attachment && isValid(entry.value) ? (entry.value as Value) : undefined;
  });
}

/** Gives false if the browser refused the value. It may then still hold an older one. */
export function keep(key: string, value: unknown): boolean {
  const { name, attachment } = placeOf(key);
  const text = JSON.stringify({ attachment, value } satisfies Entry);
  const storeIn = (storage: () => Storage): boolean =>
    unlessRefused(() => (storage().setItem(name, text), true)) ?? false;
  return [storeIn(() => sessionStorage), storeIn(() => localStorage)].every(Boolean);
}

/** Whether a value has the type of `model`, and each of its fields. */
export function isLike(model: unknown, value: unknown): boolean {
  if (typeof model !== "object" || model === null) return typeof value === typeof model;
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(model).every(([key, field]) => isLike(field, (value as Record<string, unknown>)[key]));
}

/** State that survives a reload. By default, a kept value is valid if it has the shape of `initial`. */
export function useKept<Value>(
  key: string,
  initial: Value,
  isValid = (value: unknown): boolean => isLike(initial, value),
): [Value, (next: Value | ((old: Value) => Value)) => void] {
  const [value, setValue] = useState(() => readKept<Value>(key, isValid) ?? initial);
  const latest = useRef(value);
  const set = (next: Value | ((old: Value) => Value)): void => {
    latest.current = next instanceof Function ? next(latest.current) : next;
    keep(key, latest.current);
    setValue(latest.current);
  };
  return [value, set];
}
