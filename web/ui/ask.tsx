import { render } from "preact";

/** Asks before the user's own text is replaced. Escape, like the first button, keeps the text. */
export function mayReplace(question: string): Promise<boolean> {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.ariaLabel = "Replace your text?";
  render(
    <form method="dialog" class="stack">
      <p>{question}</p>
      <div class="toolbar">
        <button value="keep">Keep mine</button>
        <button value="replace" class="primary">
          Replace
        </button>
      </div>
    </form>,
    dialog,
  );
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "replace");
    });
  });
}
