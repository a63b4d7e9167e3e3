import type { ComponentChildren, VNode } from "preact";
import { Icon } from "./icon.js";
import { Notice } from "./notice.js";

/** What a view shows before it has a file. The whole page takes a drop; this says so. */
export function DropZone(props: {
  title: string;
  chooseFiles: () => void;
  openExample: () => void;
  /** The file that was open before a reload. */
  wasOpen?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="drop-zone">
      <h2>{props.title}</h2>
      {props.wasOpen !== undefined && (
        <Notice tone="info">
          You last opened <b>{props.wasOpen}</b>. The page keeps no copy of your files, so choose it again. Your
          settings for it are kept.
        </Notice>
      )}
      {props.children}
      <div class="toolbar">
        <button type="button" class="primary" onClick={props.chooseFiles}>
          <Icon name="open" /> Choose a file
        </button>
        <button type="button" onClick={props.openExample}>
          Open an example
        </button>
      </div>
      <p>The page sends nothing anywhere: files are read in this browser.</p>
    </div>
  );
}
