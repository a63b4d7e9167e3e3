import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { OpenedCount } from "../ui/alert.js";
import { Icon, IconButton } from "../ui/icon.js";
import { JobStatus } from "../ui/job-status.js";
import { Notice } from "../ui/notice.js";
import { useJob } from "../worker/use-job.js";
import type { Opening } from "./opening.js";
import { Panel } from "./panel.js";
import type { Sorted } from "./sort-files.js";
import { Tabs } from "./tabs.js";
import { Dark, useTheme } from "./theme.js";
import { planInAddress, useAddress } from "./use-address.js";
import { useChooser } from "./use-chooser.js";
import { useDrop } from "./use-drop.js";
import { viewOf, VIEWS } from "./views.js";

/** `attached` is what `memtwin view` put into the page. */
export function App({ attached }: { attached: Opening | undefined }): VNode {
  const [dark, toggleTheme] = useTheme();
  const job = useJob();
  const [openings, setOpenings] = useState(() => {
    const first = [attached, planInAddress()].filter((opening) => opening !== undefined);
    return new Map(first.map((opening) => [opening.kind, opening]));
  });
  const [sorted, setSorted] = useState<Sorted>();
  const [openedCount, setOpenedCount] = useState(0);
  const address = useAddress(attached && viewOf(attached.kind), (opening) => show(opening));
  useEffect(job.dismiss, [address.view, openings]);

  function show(opening: Opening): void {
    setOpenings((old) => new Map(old).set(opening.kind, opening));
    address.goTo(viewOf(opening.kind));
  }

  const openFiles = async (chosen: File[] | Promise<File[]>): Promise<void> => {
    const inView = VIEWS.find(({ id }) => id === address.view)!.kind;
    setOpenedCount((count) => count + 1);
    const result = await job.run("Opening", async (tasks) => tasks.sortFiles(await chosen, inView));
    if (!result) return;
    setSorted(result);
    show(result.opening);
  };
  const dragging = useDrop((files) => void openFiles(files));
  const chooser = useChooser((files) => void openFiles(files));
  const actions = { chooseFiles: chooser.choose, askForFiles: chooser.ask, open: show, setLink: address.setLink };

  return (
    <Dark.Provider value={dark}>
      <header class="top">
        <h1>
          <svg viewBox="0 0 20 20" aria-hidden="true">
            <path d="M1 3h11v6H1zM14 3h5v6h-5z" />
            <path opacity="0.45" d="M1 11h11v6H1zM14 11h5v6h-5z" />
          </svg>
          memtwin
        </h1>
        <Tabs tabs={VIEWS} current={address.view} onChange={address.goTo} />
        <span class="promise">Files stay in this browser.</span>
        <button type="button" onClick={chooser.choose}>
          <Icon name="open" /> Open
        </button>
        <IconButton icon="theme" label={dark ? "Switch to light" : "Switch to dark"} onClick={toggleTheme} />
        {chooser.input}
      </header>
      <main class={`stack ${dragging ? "dragging" : ""}`}>
        {VIEWS.map(({ id, kind, View }) => {
          const opening = kind && openings.get(kind);
          return (
            <Panel key={id} id={id} shown={id === address.view}>
              {id === address.view && (
                <div class="floats">
                  <JobStatus job={job} />
                </div>
              )}
              {sorted?.leftOut && sorted.opening === opening && (
                <Notice tone="info" onClose={() => setSorted(undefined)}>
                  {sorted.leftOut}
                </Notice>
              )}
              <OpenedCount.Provider value={openedCount}>
                <View opening={opening} {...actions} />
              </OpenedCount.Provider>
            </Panel>
          );
        })}
      </main>
    </Dark.Provider>
  );
}
