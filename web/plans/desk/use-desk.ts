import type { Extension, Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import type { RefObject } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { planEditing } from "../editor.js";
import { type Desk, deskExtension, deskIn, isOwnWork, type Plan } from "./desk-state.js";
import { keepDesk } from "./kept-desk.js";
import type { Start } from "./start.js";

const KEEPING_PAUSE_MS = 300;

export interface DeskInEditor extends Desk {
  readonly editor: RefObject<EditorView | null>;
  readonly extensions: () => Extension;
  readonly cursorLine: number;
  /** The plans that the browser refused to keep. */
  readonly unkept: readonly Plan[];
  /** Texts that the user has downloaded, and so cannot lose. */
  readonly saved: WeakSet<Text>;
}

/** Follows the editor's desk, and keeps it in the browser: after a pause in typing, and when the page is left. */
export function useDesk({ desk: first, drafts }: Start): DeskInEditor {
  const editor = useRef<EditorView>(null);
  const [desk, setDesk] = useState(first);
  const [cursorLine, setCursorLine] = useState(1);
  const [unkept, setUnkept] = useState<readonly Plan[]>([]);
  const saved = useMemo(() => new WeakSet<Text>(), []);
  // Only a change is written. A tab that is merely open must not become the one that new tabs start from.
  const keeping = useRef({ isDue: false, unkept, timer: 0 }).current;

  const keepNow = (): void => {
    if (!keeping.isDue) return;
    keeping.isDue = false;
    setUnkept((keeping.unkept = keepDesk(drafts, deskIn(editor.current!.state))));
  };

  useEffect(() => {
    // A phone may end a hidden page with no further event.
    document.addEventListener("visibilitychange", keepNow);
    addEventListener("beforeunload", (event) => {
      keepNow();
      if (keeping.unkept.some((plan) => isOwnWork(plan) && !saved.has(plan.doc))) event.preventDefault();
    });
  }, []);

  const listener = EditorView.updateListener.of(({ startState, state }) => {
    setCursorLine(state.doc.lineAt(state.selection.main.head).number);
    if (deskIn(state) === deskIn(startState)) return;
    setDesk(deskIn(state));
    keeping.isDue = true;
    clearTimeout(keeping.timer);
    keeping.timer = setTimeout(keepNow, KEEPING_PAUSE_MS);
  });

  const extensions = (): Extension => [planEditing, deskExtension(first), listener];
  return { ...desk, editor, extensions, cursorLine, unkept, saved };
}
