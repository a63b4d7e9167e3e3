import { useState } from "preact/hooks";
import { lastAtMost } from "../../ui/numbers.js";
import type { FindingMap } from "../worker/finding-index.js";

export interface Selection {
  /** The position of the finding that the cursor's line belongs to, or -1. */
  readonly position: number;
  /** Goes to one of a finding's lines. That finding is selected, even if the line has others. */
  select(position: number, line: number): void;
  /** Goes to the next or the previous finding, and round at the ends. */
  move(by: 1 | -1): void;
}

export function useSelection(
  map: FindingMap | undefined,
  cursorLine: number,
  onLine: (line: number) => void,
): Selection {
  const [chosen, setChosen] = useState<{ map?: FindingMap; position: number; line: number }>();
  const isChosen = chosen !== undefined && chosen.map === map && chosen.line === cursorLine;
  const position = isChosen ? chosen.position : (map?.positions[cursorLine] ?? -1);

  const select = (wanted: number, line: number): void => {
    setChosen({ map, position: wanted, line });
    onLine(line);
  };
  const move = (by: 1 | -1): void => {
    if (!map?.lines.length) return;
    const { lines } = map;
    const before = lastAtMost(lines.length, (index) => lines[index], cursorLine);
    const isOnFinding = isChosen || lines[position] === cursorLine;
    const wanted = ((isOnFinding ? position + by : before + Math.max(0, by)) + lines.length) % lines.length;
    select(wanted, lines[wanted]);
  };
  return { position, select, move };
}
