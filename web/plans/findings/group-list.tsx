import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "../../ui/icon.js";
import { clamp, grouped } from "../../ui/numbers.js";
import { type Run, useAnswer } from "../use-check.js";
import type { FindingMap } from "../worker/finding-index.js";
import { Group } from "./group.js";
import type { Selection } from "./use-selection.js";

const GROUPS_ON_PAGE = 50;
const MORE_REPEATS_SHOWN = 100;

/** The findings of one kind in a run, or of all kinds. */
export interface Filtered {
  readonly run: Run;
  readonly kind: string | undefined;
  readonly map: FindingMap;
}

/** One page of groups. It turns and scrolls to the selected finding. */
export function GroupList(props: { filtered: Filtered; selection: Selection; children: ComponentChildren }): VNode {
  const { filtered, selection } = props;
  const { run, kind, map } = filtered;
  const { position } = selection;
  const scroller = useRef<HTMLDivElement>(null);
  const [wantedPage, setPage] = useState(0);
  const [repeatsShown, setRepeatsShown] = useState<ReadonlyMap<number, number>>(new Map());
  const lastPage = Math.ceil(map.groupCount / GROUPS_ON_PAGE) - 1;
  const page = clamp(wantedPage, 0, lastPage);
  const first = page * GROUPS_ON_PAGE;

  useLayoutEffect(() => {
    setRepeatsShown(new Map());
    setPage(0);
  }, [kind]);
  useLayoutEffect(() => {
    if (position >= 0) setPage(Math.floor(map.groups[position] / GROUPS_ON_PAGE));
  }, [map, position]);

  const shown = useAnswer(
    run,
    async (tasks) => {
      const groups = await tasks.planGroups(kind, first, first + GROUPS_ON_PAGE, position, repeatsShown);
      return { filtered, first, position, groups };
    },
    [filtered, first, position, repeatsShown],
  );

  useLayoutEffect(() => scroller.current!.scrollTo(0, 0), [shown?.first, shown?.filtered.kind]);
  useLayoutEffect(() => {
    const list = scroller.current!;
    const current = list.querySelector<HTMLElement>("[aria-current=true]");
    // A click in the list must not move it. The first group leaves the notes above it in sight.
    if (!current || current.contains(document.activeElement)) return;
    list.scrollTop = current.previousElementSibling ? current.offsetTop : 0;
  }, [shown?.position, shown?.first, shown?.filtered.kind]);

  return (
    <>
      <div class="scrolls" ref={scroller} aria-busy={shown?.filtered !== filtered}>
        {props.children}
        <ul>
          {shown?.groups.map((group) => (
            <Group
              key={group.index}
              group={group}
              selection={selection}
              onMore={() =>
                setRepeatsShown(new Map(repeatsShown).set(group.index, group.repeats.length + MORE_REPEATS_SHOWN))
              }
            />
          ))}
        </ul>
      </div>
      {lastPage > 0 && (
        <footer class="stepper">
          <span class="position">
            Groups {grouped(first + 1)} to {grouped(Math.min(first + GROUPS_ON_PAGE, map.groupCount))} of{" "}
            {grouped(map.groupCount)}
          </span>
          <div class="joined">
            <IconButton icon="previous" label="Previous groups" onClick={() => setPage(page - 1)} />
            <IconButton icon="next" label="Next groups" onClick={() => setPage(page + 1)} />
          </div>
        </footer>
      )}
    </>
  );
}
