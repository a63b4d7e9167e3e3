import { setDiagnostics } from "@codemirror/lint";
import { Compartment, type Extension, Prec } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { lineOf } from "../editor.js";
import { type Run, useAnswer } from "../use-check.js";
import type { LineMark } from "../worker/finding-index.js";

/** Only the lines around those in sight are marked, in blocks of this many. */
const MARKED_LINES = 200;

const whileShown = new Compartment();

/** The editor needs this for `useEditorMarks`. */
export const roomForMarks: Extension = whileShown.of([]);

export function markLines(editor: EditorView, marks: readonly LineMark[]): void {
  const diagnostics = marks.map(({ line, severity, message }) => {
    const { from, to } = lineOf(editor, line);
    return { from, to, severity, message };
  });
  editor.dispatch(setDiagnostics(editor.state, diagnostics));
}

const blockInSight = ({ state, viewport }: EditorView): number =>
  Math.floor(state.doc.lineAt((viewport.from + viewport.to) >>> 1).number / MARKED_LINES);

/** Marks the findings of a kind on their lines, and lets F8 and Shift+F8 `move` through them. */
export function useEditorMarks(
  editor: EditorView,
  run: Run,
  kind: string | undefined,
  move: (by: 1 | -1) => void,
): void {
  const [block, setBlock] = useState(() => blockInSight(editor));
  const latestMove = useRef(move);
  latestMove.current = move;

  useLayoutEffect(() => {
    const moveBy = (by: 1 | -1) => (): boolean => (latestMove.current(by), true);
    const extension = [
      EditorView.updateListener.of(() => setBlock(blockInSight(editor))),
      Prec.high(keymap.of([{ key: "F8", run: moveBy(1), shift: moveBy(-1) }])),
    ];
    editor.dispatch({ effects: whileShown.reconfigure(extension) });
    return () => {
      editor.dispatch({ effects: whileShown.reconfigure([]) });
      markLines(editor, []);
    };
  }, []);

  const [fromLine, toLine] = [Math.max(0, block - 1) * MARKED_LINES, (block + 2) * MARKED_LINES];
  const answer = useAnswer(
    run,
    async (tasks) => ({ doc: run.plan.doc, marks: await tasks.planMarks(kind, fromLine, toLine) }),
    [kind, block],
  );
  useEffect(() => {
    // After an edit the lines may have moved. The editor has moved the old marks with them.
    if (answer?.doc.eq(editor.state.doc)) markLines(editor, answer.marks);
  }, [answer]);
}
