import type { EditorView } from "@codemirror/view";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import type { Opening, ViewProps } from "../../shell/opening.js";
import { mayReplace } from "../../ui/ask.js";
import { type Job, useJob } from "../../worker/use-job.js";
import type { Example, Variant } from "../examples.js";
import { fromFragment, type PlanOptions } from "../share-link.js";
import * as state from "./desk-state.js";
import { docOfBlob } from "./doc-blobs.js";
import type { Start } from "./start.js";
import type { DeskInEditor } from "./use-desk.js";

export interface Opener {
  /** Reads files and links. */
  readonly job: Job;
  /** Puts a link in the address, where it stays until `plan` is changed in any way. */
  noteLink(fragment: string, plan: state.Plan): void;
  showExample(example: Example, variant: Variant): Promise<void>;
  /** Whether the editor is empty because the page's own plan has not been read yet. */
  readonly lacksAttached: boolean;
  /** Shows the plan that came with the page. Absent if there is none, or if it is in the editor or on its way. */
  readonly showAttached: (() => void) | undefined;
}

/**
 * Brings examples, files and links into the editor. The first two ask before they replace the user's own text.
 * A link asks nothing, and sets that text aside.
 */
export function useOpener({ opening, setLink }: ViewProps, start: Start, desk: DeskInEditor): Opener {
  const job = useJob();
  const [linked, setLinked] = useState<{ fragment: string; plan: state.Plan }>();
  const [handled, setHandled] = useState<Opening>();
  const editor = (): EditorView => desk.editor.current!;
  const current = (): state.Plan => state.deskIn(editor().state).plan;

  const replaceWith = async (plan: state.Plan, what: string): Promise<void> => {
    const question = `Replace your edited ${state.nameOf(current())} with ${what}?`;
    if (!state.isOwnWork(current()) || (await mayReplace(question))) state.load(editor(), plan);
  };

  const openLink = async (name: string, fragment: string): Promise<void> => {
    const shared = await job.run("Reading the link", () => fromFragment(fragment));
    if (!shared) return;
    const { text, ...options } = shared;
    const plan = state.unedited({ name, origin: "link" }, state.docOf(text), options);
    // After Share and a reload, the link is of the user's own plan, which keeps its name.
    if (!state.areAlike(plan, current())) state.loadBeside(editor(), plan);
    setLinked({ fragment, plan: current() });
  };

  /** The options that the user set stay for the next file. Those that came with a link or a page do not. */
  const optionsFor = ({ name, settings }: Opening): PlanOptions => {
    const { source, options } = current();
    const kept = source === start.desk.plan.source && start.textless.find((each) => each.name === name);
    if (kept) return kept.options;
    if (settings) return { leaks: settings.leaks ?? false, capacity: settings.capacity ?? "" };
    return source.origin === "link" || source.origin === "attachment" ? state.NO_OPTIONS : options;
  };

  const openFile = async (file: Opening): Promise<void> => {
    const doc = await job.run("Reading the plan", async (tasks) => docOfBlob(await tasks.readPlan(file.files[0])));
    if (!doc) return;
    const origin = file === start.attached ? "attachment" : "file";
    const plan = state.unedited({ name: file.name, origin }, doc, optionsFor(file));
    if (origin === "attachment") state.loadBeside(editor(), plan);
    else await replaceWith(plan, `the file ${file.name}`);
  };

  useEffect(() => {
    if (!opening || (opening === start.attached && !start.awaitsAttached)) return;
    const { name, fragment } = opening;
    void (fragment === undefined ? openFile(opening) : openLink(name, fragment)).then(() => setHandled(opening));
  }, [opening]);

  useEffect(job.dismiss, [desk.plan]);

  const link = linked?.plan === desk.plan ? linked.fragment : undefined;
  const isReadingLink = opening?.fragment !== undefined && handled !== opening;
  useLayoutEffect(() => void (isReadingLink || setLink(link)), [link, isReadingLink]);

  const lacksAttached = start.awaitsAttached && desk.plan.doc === start.desk.plan.doc;
  const showsAttached = desk.plan.source.origin === "attachment" && !state.isEdited(desk.plan);
  const offersAttached = start.attached && (lacksAttached ? handled && !job.progress : !showsAttached);

  return {
    job,
    lacksAttached,
    noteLink: (fragment, plan) => setLinked({ fragment, plan }),
    showExample(example, variant) {
      job.stop();
      const { source, options } = current();
      const plan = state.examplePlan(example, variant, source.example === example ? options : state.NO_OPTIONS);
      return replaceWith(plan, "the example");
    },
    showAttached: offersAttached ? () => void openFile(start.attached!) : undefined,
  };
}
