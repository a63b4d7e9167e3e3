import type { FileKind } from "memtwin/formats";

/** A `comparison` is two snapshots, or one to set beside another. A `workload` is buffers to pack. */
export type OpeningKind = FileKind | "comparison" | "workload";

/** The options of `memtwin view`, as a user would type them into the page. */
export interface Settings {
  readonly leaks?: boolean;
  readonly capacity?: string;
  readonly config?: string;
  readonly device?: string;
  readonly align?: string;
  readonly dtype?: string;
  readonly inputDim?: string;
  /** Such as "2,4". */
  readonly batches?: string;
  readonly to?: string;
  /** In milliseconds. */
  readonly time?: string;
}

/** What a view is asked to show: files, or for a plan the fragment of a link. */
export interface Opening {
  readonly kind: OpeningKind;
  /** What to call it, on the page and in a complaint. */
  readonly name: string;
  readonly files: readonly File[];
  /** Whether the files are a folder's. If not, the first is the one to read. */
  readonly isFolder?: boolean;
  /** The true size of each file, where `files` hold only a checkpoint's headers. */
  readonly sizes?: readonly number[];
  readonly fragment?: string;
  readonly isExample?: boolean;
  readonly settings?: Settings;
}

export interface ViewProps {
  readonly opening: Opening | undefined;
  /** Opens the browser's file chooser. The files go to whichever view shows their kind. */
  readonly chooseFiles: () => void;
  /** Opens the chooser for this view's own use. Gives no files if the user cancels. */
  readonly askForFiles: () => Promise<File[]>;
  /** Tells the address bar which link holds exactly the plan on show, or that none does. */
  readonly setLink: (fragment: string | undefined) => void;
  /** Shows a file as if it had been dropped. */
  readonly open: (opening: Opening) => void;
}
