import { javascript } from "@codemirror/lang-javascript";
import { setDiagnostics } from "@codemirror/lint";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import { keep, readKept } from "../shell/kept.js";
import { mayReplace } from "../ui/ask.js";
import { replaceText } from "../ui/code-editor.js";
import { type Starter, STARTERS } from "./starters.js";

const KEPT_AS = "properties.code";

export interface AllocatorCode {
  readonly editor: RefObject<EditorView | null>;
  readonly extensions: () => Extension;
  readonly text: string;
  /** The starter that the text is, letter for letter. Any other text is the user's own. */
  readonly starter: Starter | undefined;
  /** False if the browser refused to keep the text. */
  readonly isKept: boolean;
  /** Gives false if the user chose to keep their own text. */
  startFrom(starter: Starter): Promise<boolean>;
  /** Marks a line and scrolls to it. With no line, it takes the mark away. */
  mark(line: number | undefined, message?: string): void;
}

/** The allocator in the editor, kept in the browser as it is typed. */
export function useAllocatorCode(): AllocatorCode {
  const editor = useRef<EditorView>(null);
  const [{ text, isKept }, setCode] = useState(() => ({
    text: readKept<string>(KEPT_AS, (value) => typeof value === "string") ?? STARTERS[0].source,
    isKept: true,
  }));
  const starter = STARTERS.find(({ source }) => source === text);
  const listener = EditorView.updateListener.of(({ docChanged, state }) => {
    if (!docChanged) return;
    const typed = state.doc.toString();
    setCode({ text: typed, isKept: keep(KEPT_AS, typed) });
  });
  return {
    editor,
    extensions: () => [javascript(), listener],
    text,
    starter,
    isKept,
    async startFrom({ title, source }) {
      const isOwn = !starter && text.trim() !== "";
      if (isOwn && !(await mayReplace(`Replace your allocator with "${title}"?`))) return false;
      replaceText(editor.current!, source);
      return true;
    },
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
