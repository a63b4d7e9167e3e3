// Here "finding" covers warnings too. A finding's position is its index among those of the chosen kind, by line.
import { type Finding, groupFindings, type Place, type Timeline } from "memtwin";
import { lastAtMost } from "../../ui/numbers.js";

const FIRST_REPEATS_SHOWN = 3;

export interface KindCount {
  readonly kind: string;
  readonly isWarning: boolean;
  readonly count: number;
}

/** What the page needs to go from finding to finding without asking. */
export interface FindingMap {
  readonly groupCount: number;
  /** By position. */
  readonly lines: Uint32Array;
  readonly groups: Uint32Array;
  /** By line: the position of the first finding on it, or else of one that it is a part of, or else -1. */
  readonly positions: Int32Array;
}

export interface ShownFinding extends Pick<Finding<string>, "kind" | "line" | "message" | "fix"> {
  readonly position: number;
  readonly places: readonly (Place & { readonly thread?: string })[];
}

export interface ShownGroup {
  readonly index: number;
  readonly isWarning: boolean;
  readonly count: number;
  /** The selected finding if it is in this group, and otherwise the group's first. */
  readonly finding: ShownFinding;
  readonly repeats: readonly Pick<ShownFinding, "position" | "line" | "message">[];
}

export interface LineMark {
  readonly line: number;
  readonly severity: "error" | "warning";
  readonly message: string;
}

interface Group {
  readonly isWarning: boolean;
  readonly members: readonly Finding<string>[];
}

/** Some groups, and their findings in the order of their lines. */
export class FindingList {
  readonly map: FindingMap;
  private readonly byPosition: { finding: Finding<string>; group: number }[];
  private readonly positionsByGroup: number[][];

  constructor(
    private readonly groups: readonly Group[],
    private readonly steps: Timeline["steps"],
  ) {
    this.byPosition = groups
      .flatMap(({ members }, group) => members.map((finding) => ({ finding, group })))
      .sort((one, other) => one.finding.line - other.finding.line);
    this.positionsByGroup = groups.map(() => []);
    const positions = new Int32Array((this.byPosition.length > 0 ? steps.at(-1)!.line : 0) + 1).fill(-1);
    const claim = (line: number, position: number): void => {
      if (positions[line] < 0) positions[line] = position;
    };
    this.byPosition.forEach(({ finding, group }, position) => {
      this.positionsByGroup[group].push(position);
      claim(finding.line, position);
    });
    this.byPosition.forEach(({ finding }, position) => finding.relatedLines.forEach((line) => claim(line, position)));
    this.map = {
      groupCount: groups.length,
      lines: Uint32Array.from(this.byPosition, ({ finding }) => finding.line),
      groups: Uint32Array.from(this.byPosition, ({ group }) => group),
      positions,
    };
  }

  /** The groups from `first` up to `end`. `repeatsShown` has the groups of which the user asked to see more. */
  groupsIn(first: number, end: number, selected: number, repeatsShown: ReadonlyMap<number, number>): ShownGroup[] {
    return this.groups.slice(first, end).map(({ isWarning }, at) => {
      const index = first + at;
      const positions = this.positionsByGroup[index];
      const repeats = positions.slice(1, 1 + (repeatsShown.get(index) ?? FIRST_REPEATS_SHOWN)).map((position) => {
        const { line, message } = this.byPosition[position].finding;
        return { position, line, message };
      });
      const finding = this.shown(this.map.groups[selected] === index ? selected : positions[0]);
      return { index, isWarning, count: positions.length, finding, repeats };
    });
  }

  /** At most one for each line. */
  marksIn(fromLine: number, toLine: number): LineMark[] {
    return [...this.map.positions.subarray(fromLine, toLine + 1)].flatMap((position, at): LineMark[] => {
      if (position < 0) return [];
      const line = fromLine + at;
      const { finding, group } = this.byPosition[position];
      if (finding.line !== line) {
        return [{ line, severity: "warning", message: `Part of the ${finding.kind} on line ${finding.line}.` }];
      }
      const severity = this.groups[group].isWarning ? "warning" : "error";
      return [{ line, severity, message: `${finding.kind}: ${finding.message}\n${finding.fix}` }];
    });
  }

  private shown(position: number): ShownFinding {
    const { steps } = this;
    const { kind, line, message, fix, places } = this.byPosition[position].finding;
    const withThread = (place: Place): ShownFinding["places"][number] => ({
      ...place,
      thread: steps[lastAtMost(steps.length, (step) => steps[step].line, place.line)].thread,
    });
    return { position, kind, line, message, fix, places: places.map(withThread) };
  }
}

export class FindingIndex {
  /** Those of findings come before those of warnings. */
  readonly kinds: readonly KindCount[];
  private readonly groups: readonly Group[];
  private readonly lists = new Map<string | undefined, FindingList>();

  constructor(private readonly timeline: Timeline) {
    const { findings, warnings } = timeline.report;
    this.groups = [
      ...groupFindings(findings).map((members) => ({ members, isWarning: false })),
      ...groupFindings(warnings).map((members) => ({ members, isWarning: true })),
    ];
    const kinds = new Map<string, KindCount>();
    for (const { members, isWarning } of this.groups) {
      const [{ kind }] = members;
      kinds.set(kind, { kind, isWarning, count: (kinds.get(kind)?.count ?? 0) + members.length });
    }
    this.kinds = [...kinds.values()];
  }

  /** With no kind, all of them. */
  ofKind(kind: string | undefined): FindingList {
    if (!this.lists.has(kind)) {
      const groups = this.groups.filter(({ members }) => kind === undefined || members[0].kind === kind);
      this.lists.set(kind, new FindingList(groups, this.timeline.steps));
    }
    return this.lists.get(kind)!;
  }
}
