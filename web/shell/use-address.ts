// The address always says what is in view: `#traces`, or a plan's link while the editor holds exactly that plan.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isPlanFragment } from "../plans/share-link.js";
import { attachmentId } from "./attachment.js";
import { keep, readKept } from "./kept.js";
import type { Opening } from "./opening.js";
import { isViewId, type ViewId } from "./views.js";

/** Marks the history entries that this page wrote, to tell Back and Forward from a link that the user pastes. */
const OWN_ENTRY = `memtwin${attachmentId() ?? ""}`;

/** A page that `memtwin view` has written again opens on its new file, wherever the old page had been left. */
export function forgetAddressOfOldPage(): void {
  if (history.state !== null && history.state !== OWN_ENTRY) history.replaceState(null, "", "#");
}

export function planInAddress(): Opening | undefined {
  if (!isPlanFragment(location.hash)) return undefined;
  return { kind: "plan", name: "shared.jsonl", files: [], fragment: location.hash };
}

function viewInAddress(): ViewId | undefined {
  const id = isPlanFragment(location.hash) ? "plans" : location.hash.slice(1);
  return isViewId(id) ? id : undefined;
}

export interface Address {
  readonly view: ViewId;
  /** Shows another view, and adds a history entry for it. */
  goTo(view: ViewId): void;
  setLink(fragment: string | undefined): void;
}

/** `attachedView` shows the file inside the page, if there is one. `onLink` gets a link that is pasted later. */
export function useAddress(attachedView: ViewId | undefined, onLink: (opening: Opening) => void): Address {
  const [place, setPlace] = useState(() => ({
    view: viewInAddress() ?? attachedView ?? readKept<ViewId>("view", isViewId) ?? "plans",
    link: planInAddress()?.fragment,
  }));
  const viewOfEntry = useRef(place.view);

  useLayoutEffect(() => {
    const { view, link } = place;
    const fragment = (view === "plans" && link) || `#${view}`;
    if (view !== viewOfEntry.current) history.pushState(OWN_ENTRY, "", fragment);
    else if (location.hash !== fragment || history.state !== OWN_ENTRY) history.replaceState(OWN_ENTRY, "", fragment);
    viewOfEntry.current = view;
    keep("view", view);
  }, [place]);

  useEffect(() => {
    addEventListener("popstate", () => {
      // An entry of our own may hold the link of a plan that has been edited since. Going back must not undo that.
      const pasted = history.state === OWN_ENTRY ? undefined : planInAddress();
      const view = (viewOfEntry.current = viewInAddress() ?? viewOfEntry.current);
      setPlace(({ link }) => ({ view, link: pasted?.fragment ?? link }));
      if (pasted) onLink(pasted);
    });
  }, []);

  return {
    view: place.view,
    goTo: (view) => setPlace((old) => (old.view === view ? old : { ...old, view })),
    setLink: (link) => setPlace((old) => (old.link === link ? old : { ...old, link })),
  };
}
