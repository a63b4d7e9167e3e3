import type { VNode } from "preact";
import { useRef } from "preact/hooks";

export interface Chooser {
  readonly input: VNode;
  /** Opens the browser's file chooser. The files go to `onFiles`. */
  choose(): void;
  /** Opens it for the caller's own use. Gives no files if the user cancels. */
  ask(): Promise<File[]>;
}

export function useChooser(onFiles: (files: File[]) => void): Chooser {
  const element = useRef<HTMLInputElement>(null);
  const asker = useRef<(files: File[]) => void>(null);
  const finish = (files: File[]): void => {
    if (asker.current) asker.current(files);
    else if (files.length > 0) onFiles(files);
    asker.current = null;
    // Otherwise the same file could not be chosen again after it has changed.
    element.current!.value = "";
  };
  const show = (receiver: typeof asker.current): void => {
    asker.current?.([]);
    asker.current = receiver;
    element.current!.click();
  };
  return {
    input: (
      <input
        type="file"
        multiple
        hidden
        ref={element}
        onChange={({ currentTarget }) => finish([...(currentTarget.files ?? [])])}
        onCancel={() => finish([])}
      />
    ),
    choose: () => show(null),
    ask: () => new Promise(show),
  };
}
