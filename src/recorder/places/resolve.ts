// A _place_ is the number by which the log refers to a call stack, and its _site_ is the user's line in that stack.
// This turns the entries that native/recorder/places writes into a site for each place.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { LogReader } from "../log/reader.js";
import { type Address, nativeSites } from "./native-sites.js";
import { lineText, type Site } from "./site.js";

export interface Resolved {
  readonly language: "python" | "native";
  readonly troubles: readonly string[];
  readonly sites: Readonly<Record<number, Site>>;
}

export function resolvePlaces(path: string): Resolved {
  if (!existsSync(path))
    return { language: "native", troubles: [`${path} is missing, so no line is known.`], sites: {} };
  let language: Resolved["language"] = "native";
  let folder = "/";
  const paths = new Map<number, string>();
  const stacks = new Map<number, Address[]>();
  const sites: Record<number, Site> = {};
  const troubles = new Set<string>();
  const pathOf = (id: number): string => paths.get(id) ?? "?";

  const log = new LogReader(path);
  try {
    for (const { action, fields, tail, text } of log) {
      switch (action) {
        case "folder":
          folder = text;
          break;
        case "python":
          language = "python";
          break;
        case "unknownPython":
          troubles.add(`The recorder cannot read the frames of this build of Python ${text}. Use CPython 3.9 to 3.14.`);
          break;
        case "file":
        case "module":
          // Python names code that has no file <string>, <stdin> and so on.
          paths.set(fields.id, text.startsWith("<") ? text : resolve(folder, text));
          break;
        case "line":
          sites[fields.id] = { text: lineText(pathOf(fields.file), fields.line), isDirect: false };
          break;
        case "stack": {
          const addressAt = (at: number): Address => ({ module: pathOf(tail[2 * at]), offset: tail[2 * at + 1] });
          stacks.set(
            fields.id,
            Array.from({ length: tail.length / 2 }, (_, at) => addressAt(at)),
          );
        }
      }
    }
  } finally {
    log.close();
  }
  if (log.cutShortBy) troubles.add(`Some lines are not known, since their log was cut short: ${log.cutShortBy}.`);
  for (const [place, site] of nativeSites(stacks, troubles)) sites[place] = site;
  return { language, troubles: [...troubles], sites };
}
