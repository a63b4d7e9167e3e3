import type { EditorView } from "@codemirror/view";
import { formatSize, type WarningKind } from "memtwin";
import type { VNode } from "preact";
import { IconButton } from "../../ui/icon.js";
import { Notice } from "../../ui/notice.js";
import { grouped, plural } from "../../ui/numbers.js";
import { Card } from "../../ui/parts.js";
import { goToLine } from "../editor.js";
import { type Run, useAnswer } from "../use-check.js";
import type { KindCount } from "../worker/finding-index.js";
import { useEditorMarks } from "./editor-marks.js";
import { type Filtered, GroupList } from "./group-list.js";
import { useSelection } from "./use-selection.js";

/** With these, `memtwin check` says that a part of the program is missing from the plan. */
const NOT_SEEN: ReadonlySet<string> = new Set<WarningKind>([
  "unmodelled-call",
  "unmeasured-kernel",
  "unwatched-memory",
  "shared-between-processes",
  "recorder-trouble",
  "unsupported-call",
]);

const sumOf = (kinds: readonly KindCount[]): number => kinds.reduce((sum, { count }) => sum + count, 0);

function titleOf({ kinds, statistics }: Run): string {
  const warnings = sumOf(kinds.filter(({ isWarning }) => isWarning));
  const findings = sumOf(kinds) - warnings;
  const counts = [findings > 0 ? plural(findings, "finding") : "No findings"];
  if (warnings > 0) counts.push(plural(warnings, "warning"));
  return `${counts.join(", ")} in ${plural(statistics.ops, "op")}`;
}

function KindFilter(props: { kinds: readonly KindCount[]; kind?: string; onKind: (kind?: string) => void }): VNode {
  const { kinds, onKind } = props;
  const button = (kind: string | undefined, count: number, tone: string): VNode => (
    <button type="button" key={kind} class={tone} aria-pressed={kind === props.kind} onClick={() => onKind(kind)}>
      {kind ?? "All"} <b>{grouped(count)}</b>
    </button>
  );
  return (
    <div class="kinds" role="group" aria-label="Filter by kind">
      {button(undefined, sumOf(kinds), "")}
      {kinds.map(({ kind, count, isWarning }) => button(kind, count, isWarning ? "warn" : "bad"))}
    </div>
  );
}

interface FindingsProps {
  readonly run: Run;
  readonly isCurrent: boolean;
  readonly editor: EditorView;
  readonly cursorLine: number;
  /** It filters only while the run has that kind and another. */
  readonly wantedKind: string | undefined;
  readonly onKind: (kind?: string) => void;
}

/** The verdict on a run: its findings and warnings in groups, which are also marked in the editor. */
export function Findings(props: FindingsProps): VNode {
  const { run, isCurrent, editor, cursorLine, wantedKind, onKind } = props;
  const { kinds, statistics } = run;
  const kind = kinds.length > 1 ? kinds.find((each) => each.kind === wantedKind)?.kind : undefined;
  const filtered = useAnswer<Filtered>(run, async (tasks) => ({ run, kind, map: await tasks.planFindings(kind) }), [
    kind,
  ]);
  const selection = useSelection(filtered?.map, cursorLine, (line) => goToLine(editor, line));
  useEditorMarks(editor, run, kind, selection.move);

  const total = filtered?.map.lines.length ?? 0;
  const stepper = (
    <div class="stepper">
      <span class="position">
        {selection.position < 0 ? "–" : grouped(selection.position + 1)} / {grouped(total)}
      </span>
      <div class="joined">
        <IconButton icon="previous" label="Previous finding" onClick={() => selection.move(-1)} />
        <IconButton icon="next" label="Next finding" onClick={() => selection.move(1)} />
      </div>
    </div>
  );
  const unseen = kinds.filter((each) => NOT_SEEN.has(each.kind)).map((each) => each.kind);
  const isBusy = !isCurrent || filtered?.run !== run || filtered.kind !== kind;
  return (
    <div class={`verdict ${isCurrent ? "" : "stale"}`} aria-busy={isBusy}>
      {kinds.length === 0 ? (
        <Notice tone="good">
          <b>No findings</b> in {plural(statistics.ops, "op")}. At most {formatSize(statistics.peakDeviceBytes)} on the
          device and {formatSize(statistics.peakHostBytes)} on the host.
        </Notice>
      ) : (
        <Card title={titleOf(run)} class="findings" tools={stepper}>
          {kinds.length > 1 && <KindFilter kinds={kinds} kind={kind} onKind={onKind} />}
          {filtered && (
            <GroupList filtered={filtered} selection={selection}>
              {unseen.length > 0 && (
                <Notice tone="warn">The recorder did not see all that the program did: {unseen.join(", ")}.</Notice>
              )}
            </GroupList>
          )}
        </Card>
      )}
    </div>
  );
}
