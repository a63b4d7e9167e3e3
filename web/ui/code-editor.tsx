import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, lintKeymap } from "@codemirror/lint";
import { type Extension, Text } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const highlighting = HighlightStyle.define([
  { tag: [tags.propertyName, tags.punctuation], color: "var(--muted)" },
  { tag: tags.string, color: "var(--code-string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--code-number)" },
  { tag: tags.keyword, color: "var(--code-keyword)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

/** Replaces all the text as one edit, which Undo takes back. A bare CR ends no line, as in the plan reader. */
export function replaceText(editor: EditorView, text: string): void {
  editor.dispatch({
    changes: { from: 0, to: editor.state.doc.length, insert: Text.of(text.split(/\r?\n/)) },
    annotations: isolateHistory.of("full"),
    effects: EditorView.scrollIntoView(0),
  });
}

/** A CodeMirror editor. It owns its text, and the props are read once. Tab leaves it, as it does any control. */
export function CodeEditor(props: {
  label: string;
  initialText: string | Text;
  extensions: () => Extension;
  editor: RefObject<EditorView | null>;
}): VNode {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: parent.current!,
      doc: props.initialText,
      extensions: [
        lintGutter(),
        lineNumbers(),
        highlightActiveLineGutter(),
        highlightSpecialChars(),
        history(),
        indentOnInput(),
        bracketMatching(),
        syntaxHighlighting(highlighting),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": props.label, tabindex: "0" }),
        props.extensions(),
        keymap.of([...defaultKeymap, ...historyKeymap, ...lintKeymap]),
      ],
    });
    props.editor.current = editor;
    return () => editor.destroy();
  }, []);
  return <div class="editor" ref={parent} />;
}
