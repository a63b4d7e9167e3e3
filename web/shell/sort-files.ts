// Runs in the worker: decides which view shows the files that were opened.
import { InputError, parsePlan, readPlanText } from "memtwin";
import { type FileKind, fileKindOf, layoutCheckpoint, readLifetimes } from "memtwin/formats";
import { plural } from "../ui/numbers.js";
import { aboutFile } from "../worker/about-file.js";
import type { Opening, OpeningKind } from "./opening.js";

const MOST_NAMED = 4;

export interface Sorted {
  readonly opening: Opening;
  /** Names the files that will not be shown, if there are any. */
  readonly leftOut?: string;
}

function listed(files: readonly File[]): string {
  const names = files.slice(0, MOST_NAMED).map(({ name }) => name);
  if (files.length > MOST_NAMED) names.push(`${files.length - MOST_NAMED} more`);
  return new Intl.ListFormat("en-GB").format(names);
}

/** RMM's logs have no usual ending, so a file of no other kind is tried as a table. One with no header fails at once. */
async function isTable(file: File): Promise<boolean> {
  if (/\.[ct]sv(\.gz)?$/i.test(file.name)) return true;
  return readLifetimes(file).then(
    ({ format }) => format === "csv" || format === "rmm",
    () => false,
  );
}

/** A file of no known kind goes to the view in sight, whose reader says what is wrong with it. */
async function kindOfUnknown(file: File, inView: OpeningKind | undefined): Promise<OpeningKind> {
  if (await isTable(file)) return "workload";
  if (inView === undefined) {
    throw new InputError(
      "This is not a plan, a snapshot, a checkpoint or a workload. To test an allocator, paste its code into the editor.",
    );
  }
  // The editor takes any text, so without this a stray file would replace the plan there.
  if (inView === "plan") parsePlan(await readPlanText(file));
  return inView;
}

async function kindOfOne(file: File, inView: OpeningKind | undefined): Promise<OpeningKind> {
  const kind = await fileKindOf(file, file.name);
  if (kind === undefined) return kindOfUnknown(file, inView);
  if (inView === "workload" && kind !== "layout") return inView;
  return inView === "comparison" && kind === "trace" ? inView : kind;
}

/** The reader picks a model's files from among the others. Watching it tells which those are. */
async function sortCheckpoint(files: File[]): Promise<Sorted> {
  const opened = new Set<string>();
  const byName = new Map(files.map((file) => [file.name, file]));
  const open = (name: string): File | undefined => (opened.add(name), byName.get(name));
  await aboutFile(listed(files), () => layoutCheckpoint({ names: [...byName.keys()], open }));
  const isRead = (file: File): boolean => opened.has(file.name) && byName.get(file.name) === file;
  const [read, others] = [files.filter(isRead), files.filter((file) => !isRead(file))];
  const name = read.length === 1 ? read[0].name : `${read[0].name} and ${plural(read.length - 1, "more file")}`;
  return {
    opening: { kind: "layout", name, files, isFolder: true },
    leftOut: others.length > 0 ? `This shows ${listed(read)}. Not opened: ${listed(others)}.` : undefined,
  };
}

/** `inView` is the kind that the view in sight opens, if it opens any. */
export async function sortFiles(chosen: File[], inView: OpeningKind | undefined): Promise<Sorted> {
  const files = chosen.toSorted((one, other) => one.name.localeCompare(other.name, "en", { numeric: true }));
  if (files.length === 1) {
    const [{ name }] = files;
    return { opening: { kind: await aboutFile(name, () => kindOfOne(files[0], inView)), name, files } };
  }
  const kinds: (FileKind | undefined)[] = [];
  for (const file of files) {
    // A model's folder holds much else, and a damaged file among that is no reason to refuse it.
    kinds.push(await fileKindOf(file, file.name).catch(() => undefined));
    if (kinds.at(-1) === "layout") return sortCheckpoint(files);
  }
  if (files.length === 2 && kinds.every((kind) => kind === "trace")) {
    return { opening: { kind: "comparison", name: listed(files), files } };
  }
  throw new InputError(
    `${listed(files)} do not belong together. Open one file at a time, two snapshots to compare, or a checkpoint's files.`,
  );
}
