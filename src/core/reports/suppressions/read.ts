import { didYouMean, InputError, onLine, orElse, quote } from "../../support/index.js";
import type { Pattern, PlacePattern } from "./pattern.js";

export const HEADER = "memtwin-suppressions 1";

export interface Suppression extends Pattern {
  /** Where the entry begins in its file. */
  readonly line: number;
}

export interface SuppressionFile {
  /** Only a file with no entries may lack the header. */
  readonly hasHeader: boolean;
  readonly entries: readonly Suppression[];
}

function checkHeader(text: string): void {
  const [, version] = /^memtwin-suppressions\s+(\d+)$/.exec(text) ?? [];
  if (version === "1") return;
  if (Number(version) > 1) {
    throw new InputError(`These suppressions are of version ${version}, and this memtwin reads 1. Update memtwin.`);
  }
  const plan = /^{\s*"memtwin"/.test(text) ? " This looks like a plan." : "";
  throw new InputError(`A suppression file begins with the line "${HEADER}", not ${quote(text)}.${plan}`);
}

function readPlace(by: PlacePattern["by"], rest: string): PlacePattern {
  const text = rest.startsWith('"') ? orElse(() => JSON.parse(rest) as string, undefined) : rest;
  if (text === undefined)
    throw new InputError(`Text that starts with a quote must be one JSON string: ${quote(rest)}.`);
  if (text === "") throw new InputError(`"${by}" needs the ${by} after it, as the report shows it.`);
  return { by, text };
}

function checkKind(word: string, rest: string, kinds: readonly string[]): void {
  if (word === "divergence")
    throw new InputError("A divergence cannot be suppressed: it says that the simulator is wrong.");
  if (!kinds.includes(word)) {
    const help = didYouMean(word, [...kinds, "site", "op"]);
    throw new InputError(`${quote(word)} is neither a kind of finding or warning, nor "site" or "op".${help}`);
  }
  if (rest === "" || rest.startsWith("#")) return;
  throw new InputError(`${quote(rest)} follows the kind. Each place has a line of its own, after "site" or "op".`);
}

/** Reads a suppression file, whose entries may have these kinds. Throws an `InputError` with the line at fault. */
export function parseSuppressions(fileText: string, kinds: readonly string[]): SuppressionFile {
  const entries: (Suppression & { places: PlacePattern[] })[] = [];
  let hasHeader = false;

  const readLine = (text: string, line: number): void => {
    if (text === "" || text.startsWith("#")) return;
    if (!hasHeader) {
      checkHeader(text);
      hasHeader = true;
      return;
    }
    const [word] = text.split(/\s/, 1);
    const rest = text.slice(word.length).trimStart();
    if (word === "site" || word === "op") {
      if (entries.length === 0) throw new InputError(`An entry begins with a kind, such as "race", before its places.`);
      entries.at(-1)!.places.push(readPlace(word, rest));
    } else {
      checkKind(word, rest, kinds);
      entries.push({ kind: word, places: [], line });
    }
  };

  for (const [index, text] of fileText.split(/\r\n?|\n/).entries()) {
    try {
      readLine(text.trim(), index + 1);
    } catch (error) {
      throw onLine(error, index + 1);
    }
  }
  const bare = entries.find(({ places }) => places.length === 0);
  if (bare) {
    const message = `This entry needs a "site" or "op" line for each place. A kind alone would hide every new ${bare.kind}.`;
    throw new InputError(message, { line: bare.line });
  }
  return { hasHeader, entries };
}
