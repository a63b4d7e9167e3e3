// The desk is the plan in the editor, and the user's earlier plans that are set aside. It is a part of the editor's
// state, so that Undo brings back a plan's name and options together with its text.
import { invertedEffects, isolateHistory } from "@codemirror/commands";
import { type EditorState, type Extension, StateEffect, StateField, Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { type Example, planOf, type Variant } from "../examples.js";
import type { PlanOptions } from "../share-link.js";

export const NO_OPTIONS: PlanOptions = { leaks: false, capacity: "" };
export const ORIGINS = ["example", "file", "link", "attachment"] as const;

/** Where a plan came from. Each opening makes a new one, which lasts through the edits. */
export interface Source {
  readonly name: string;
  readonly origin: (typeof ORIGINS)[number];
  /** The text before any edit. A plan that was edited before the last reload has none. */
  readonly original?: Text;
  readonly example?: Example;
  readonly variant?: Variant;
}

export interface Plan {
  readonly source: Source;
  readonly doc: Text;
  readonly options: PlanOptions;
}

export interface Desk {
  readonly plan: Plan;
  readonly aside: readonly Plan[];
}

/** A bare CR ends no line, as in the plan reader. */
export const LINE_END = /\r?\n/;
export const docOf = (text: string): Text => Text.of(text.split(LINE_END));

export function unedited(source: Source, doc: Text, options: PlanOptions): Plan {
  return { source: { ...source, original: doc }, doc, options };
}

export function examplePlan(example: Example, variant: Variant, options = NO_OPTIONS): Plan {
  const name = `${example.id}${variant === "fix" ? ".fixed" : ""}.jsonl`;
  return unedited({ name, origin: "example", example, variant }, docOf(planOf(example, variant)), options);
}

export const isEdited = ({ source, doc }: Plan): boolean => !source.original?.eq(doc);

/** Whether replacing it would lose something that the user typed. */
export const isOwnWork = (plan: Plan): boolean => plan.doc.length > 0 && isEdited(plan);

export const nameOf = (plan: Plan): string =>
  plan.source.origin === "example" && isEdited(plan) ? "plan.jsonl" : plan.source.name;

export const areAlike = (one: Plan, other: Plan): boolean =>
  one.options.leaks === other.options.leaks && one.options.capacity === other.options.capacity && one.doc.eq(other.doc);

const replaceDesk = StateEffect.define<Desk>();
const adjustDesk = StateEffect.define<Desk>();

const deskField = StateField.define<Desk>({
  create: ({ doc }) => ({ plan: unedited({ name: "plan.jsonl", origin: "file" }, doc, NO_OPTIONS), aside: [] }),
  update(old, { effects, docChanged, newDoc }) {
    const desk: Desk = effects.findLast((effect) => effect.is(replaceDesk) || effect.is(adjustDesk))?.value ?? old;
    if (!docChanged) return desk;
    const { source, options } = desk.plan;
    // The editor builds its own tree of a loaded text. Comparing two trees is quick only if they share their nodes.
    const isOriginal = desk !== old && !isEdited(desk.plan);
    return { ...desk, plan: isOriginal ? unedited(source, newDoc, options) : { source, doc: newDoc, options } };
  },
});

export const deskIn = (state: EditorState): Desk => state.field(deskField);

/** The editor must start with the text of `first`. */
export function deskExtension(first: Desk): Extension {
  return [
    deskField.init(() => first),
    invertedEffects.of(({ effects, startState }) =>
      effects.some((effect) => effect.is(replaceDesk)) ? [replaceDesk.of(deskIn(startState))] : [],
    ),
  ];
}

/** Puts a plan in the editor as one edit, which Undo takes back. */
export function load(editor: EditorView, plan: Plan, aside = deskIn(editor.state).aside): void {
  editor.dispatch({
    changes: { from: 0, to: editor.state.doc.length, insert: plan.doc },
    selection: { anchor: 0 },
    annotations: isolateHistory.of("full"),
    effects: [replaceDesk.of({ plan, aside }), EditorView.scrollIntoView(0)],
  });
}

/** As `load`, but if the editor holds the user's own work, that is set aside. */
export function loadBeside(editor: EditorView, plan: Plan): void {
  const { plan: current, aside } = deskIn(editor.state);
  const others = aside.filter((each) => each !== plan && !areAlike(each, current));
  load(editor, plan, isOwnWork(current) ? [current, ...others] : aside.filter((each) => each !== plan));
}

export function configure(editor: EditorView, options: Partial<PlanOptions>): void {
  const { plan, aside } = deskIn(editor.state);
  editor.dispatch({ effects: adjustDesk.of({ plan: { ...plan, options: { ...plan.options, ...options } }, aside }) });
}

export function discard(editor: EditorView, unwanted: Plan): void {
  const { plan, aside } = deskIn(editor.state);
  editor.dispatch({ effects: adjustDesk.of({ plan, aside: aside.filter((each) => each !== unwanted) }) });
}
