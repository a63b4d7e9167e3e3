import { javascript } from "@codemirror/lang-javascript";
import { setDiagnostics } from "@codemirror/lint";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import { openDrafts } from "../shell/drafts.js";
import { mayReplace } from "../ui/ask.js";
import { replaceText } from "../ui/code-editor.js";
import { type Starter, STARTERS } from "./starters.js";

const starterOf = (text: string): Starter | undefined => STARTERS.find(({ source }) => source === text);
const isOwnWork = (text: string): boolean => !starterOf(text) && text.trim() !== "";
const areTexts = (value: unknown): boolean => Array.isArray(value) && value.every((text) => typeof text === "string");

export interface AllocatorCode {
  readonly editor: RefObject<EditorView | null>;
  readonly extensions: () => Extension;
  readonly text: string;
  /** The starter that the text is, letter for letter. Any other text is the user's own. */
  readonly starter: Starter | undefined;
  /** The user's code that is kept but not in the editor, such as a closed tab's. */
  readonly aside: readonly string[];
  /** False if the browser refused to keep the text. */
  readonly isKept: boolean;
  /** Gives false if the user chose to keep their own text. */
  startFrom(starter: Starter): Promise<boolean>;
  /** Puts a text of `aside` in the editor, and sets the user's own text there aside. */
  goBackTo(text: string): void;
  discard(text: string): void;
  /** Marks a line and scrolls to it. With no line, it takes the mark away. */
  mark(line: number | undefined, message?: string): void;
}

/** The allocator in the editor, kept in the browser as it is typed. */
export function useAllocatorCode(): AllocatorCode {
  const editor = useRef<EditorView>(null);
  // Each draft is the text that was in the editor, and then those that were set aside.
  const [drafts] = useState(() => openDrafts<string[]>("properties.code", areTexts));
  const [code, setCode] = useState(() => {
    const [text = STARTERS[0].source, ...aside] = drafts.latest ?? [];
    const others = new Set([...aside, ...drafts.others.flat()]);
    return { text, aside: [...others].filter((each) => each !== text && isOwnWork(each)), isKept: true };
  });
  // The editor keeps the listener of the first render, so that must not read `code`.
  const latest = useRef(code);
  const change = (some: { text?: string; aside?: string[] }): void => {
    const { text, aside } = { ...latest.current, ...some };
    setCode((latest.current = { text, aside, isKept: drafts.keep([text, ...aside]) }));
  };
  const listener = EditorView.updateListener.of(({ docChanged, state }) => {
    if (docChanged) change({ text: state.doc.toString() });
  });
  const { text, aside } = code;
  const asideWithout = (unwanted: string): string[] => aside.filter((each) => each !== unwanted);
  return {
    editor,
    extensions: () => [javascript(), listener],
    ...code,
    starter: starterOf(text),
    async startFrom({ title, source }) {
      if (isOwnWork(text) && !(await mayReplace(`Replace your allocator with "${title}"?`))) return false;
      replaceText(editor.current!, source);
      return true;
    },
    goBackTo(wanted) {
      latest.current = { ...code, aside: [text, ...asideWithout(wanted)].filter(isOwnWork) };
      replaceText(editor.current!, wanted);
    },
    discard: (unwanted) => change({ aside: asideWithout(unwanted) }),
    mark(line, message = "") {
      const view = editor.current!;
      const { doc } = view.state;
      const places = line === undefined ? [] : [doc.line(Math.min(line, doc.lines))];
      view.dispatch(
        setDiagnostics(
          view.state,
          places.map(({ from, to }) => ({ from, to, message, severity: "error" })),
        ),
        {
          effects: places.map(({ from }) => EditorView.scrollIntoView(from, { y: "nearest", yMargin: 80 })),
        },
      );
    },
  };
}
