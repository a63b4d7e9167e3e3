import { StreamLanguage } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightActiveLine, ViewPlugin } from "@codemirror/view";

/** Each line is coloured by itself. A JSON parser would take the plan for one value, and read it from its start. */
const jsonLines = StreamLanguage.define({
  token(line) {
    if (line.match(/^"(?:[^"\\]|\\.)*"?/)) return line.match(/^\s*:/, false) ? "propertyName" : "string";
    if (line.match(/^(?:-?\d[\d.eE+-]*|true|false|null)/)) return "number";
    line.next();
    return "punctuation";
  },
});

/** On a phone the stepper lies below the editor, and must stay under the finger while the cursor moves. */
const scrollOnlyEditor = EditorView.scrollHandler.of((editor, range) => {
  if (editor.hasFocus) return false;
  const { top, bottom } = editor.lineBlockAt(range.head);
  const { scrollTop, clientHeight } = editor.scrollDOM;
  if (top < scrollTop || bottom > scrollTop + clientHeight) editor.scrollDOM.scrollTop = top - clientHeight / 2;
  return true;
});

/** The editor gives up room when a verdict appears below it, which must not hide the cursor. */
const keepCursorInSight = ViewPlugin.define((editor) => {
  let height = 0;
  const observer = new ResizeObserver(([{ contentRect }]) => {
    const hasShrunk = contentRect.height < height;
    height = contentRect.height;
    if (hasShrunk) editor.dispatch({ effects: EditorView.scrollIntoView(editor.state.selection.main.head) });
  });
  observer.observe(editor.dom);
  return { destroy: () => observer.disconnect() };
});

export const planEditing: Extension = [jsonLines, highlightActiveLine(), scrollOnlyEditor, keepCursorInSight];

export const lineOf = ({ state: { doc } }: EditorView, line: number): { from: number; to: number } =>
  doc.line(Math.max(1, Math.min(line, doc.lines)));

/** Puts the cursor on a line, and scrolls the editor, but not the page, to it. */
export function goToLine(editor: EditorView, line: number): void {
  const { from } = lineOf(editor, line);
  editor.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from) });
}
