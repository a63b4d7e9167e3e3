import { type Finding, isInPlan } from "../simulator/index.js";
import { count, printable } from "../support/text.js";
import type { Group } from "./groups.js";

const MOST_LINES = 5;
const MOST_UNLIKE = 3;

/** The first few lines that a group's later findings stand on. */
export function otherLines(group: Group): number[] {
  const lines = new Set<number>();
  for (let index = 1; index < group.length && lines.size < MOST_LINES; index++) lines.add(group[index].line);
  return [...lines];
}

function whereOthersStand(group: Group): string {
  const lines = otherLines(group);
  const rest = group.filter(({ line }, index) => index > 0 && !lines.includes(line)).length;
  const more = rest > 0 ? ` and ${count(rest, "more", "more")}` : "";
  return `${count(group.length, "time")} in all: also on line${lines.length > 1 ? "s" : ""} ${lines.join(", ")}${more}.`;
}

/** A few findings whose messages differ from all earlier ones in more than numbers. Each may be a separate bug. */
export function unlikeOthers(group: Group): Finding<string>[] {
  const firstOfWording = new Map<string, Finding<string>>();
  for (const finding of group) {
    const wording = finding.message.replace(/\d[\d,]*/g, "0");
    if (!firstOfWording.has(wording)) firstOfWording.set(wording, finding);
    if (firstOfWording.size > MOST_UNLIKE) break;
  }
  return [...firstOfWording.values()].slice(1);
}

/** What follows a group's first finding: its count, and where the others stand. Nothing, for a group of one. */
export function repeatLines(group: Group, fileName?: string): string[] {
  if (group.length === 1) return [];
  if (fileName === undefined && !group[0].places.every(isInPlan)) {
    return [`${count(group.length, "time")} in all.`, ...unlikeOthers(group).map(({ message }) => `Also: ${message}`)];
  }
  const position = fileName === undefined ? "line " : `${printable(fileName)}:`;
  return [whereOthersStand(group), ...unlikeOthers(group).map(({ line, message }) => `${position}${line}  ${message}`)];
}
