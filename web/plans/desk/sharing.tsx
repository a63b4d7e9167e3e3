import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Alert } from "../../ui/alert.js";
import { download } from "../../ui/download.js";
import { Notice } from "../../ui/notice.js";
import { toFragment } from "../share-link.js";
import { nameOf, type Plan } from "./desk-state.js";
import { blobOf } from "./doc-blobs.js";
import type { DeskInEditor } from "./use-desk.js";
import type { Opener } from "./use-opener.js";

export async function save(plan: Plan, { saved }: DeskInEditor): Promise<void> {
  // The text was unpacked when it was opened.
  download(nameOf(plan).replace(/\.gz$/, ""), new Blob([await blobOf(plan.doc)], { type: "application/jsonl" }));
  saved.add(plan.doc);
}

/** The Share button and its answer. A plan goes into the address, and so into the history, only when that is asked. */
export function useSharing(plan: Plan, opener: Opener): { button: VNode; notice: VNode | undefined } {
  const [shared, setShared] = useState<{ plan: Plan; url?: string; copied?: boolean; error?: string }>();
  const close = (): void => setShared(undefined);
  useEffect(close, [plan]);

  const share = async (): Promise<void> => {
    let fragment: string;
    try {
      fragment = await toFragment(plan.doc, plan.options);
    } catch (error) {
      return setShared({ plan, error: (error as Error).message });
    }
    opener.noteLink(fragment, plan);
    const url = location.href.split("#")[0] + fragment;
    setShared({ plan, url });
    // The clipboard is missing or refused on some origins; the link is on the page in any case.
    await navigator.clipboard?.writeText(url).then(
      () => setShared((old) => old && { ...old, copied: true }),
      () => undefined,
    );
  };

  const button = (
    <button type="button" onClick={() => void share()}>
      Share
    </button>
  );
  if (shared?.plan !== plan) return { button, notice: undefined };
  if (shared.error) return { button, notice: <Alert onClose={close}>{shared.error}</Alert> };
  const notice = (
    <Notice tone="info" onClose={close}>
      {shared.copied ? "Copied. " : ""}The link holds the whole plan. Its part from # on works after any copy of this
      page.
      <input
        type="text"
        class="share-link mono"
        aria-label="Link to this plan"
        readOnly
        value={shared.url}
        onFocus={(event) => event.currentTarget.select()}
      />
    </Notice>
  );
  return { button, notice };
}
