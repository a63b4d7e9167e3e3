import { count, formatSize, printable } from "../../core/support/index.js";
import { right, table } from "../table.js";
import { paint } from "../terminal.js";

const LONGEST_SITE = 160;

export const sizeColumn = right(11);

export function settingsName(config: string): string {
  return config || "(defaults)";
}

export function siteName(site: string | null): string {
  if (site === null) return "(no stack recorded)";
  return printable(site.length > LONGEST_SITE ? `${site.slice(0, LONGEST_SITE)}…` : site);
}

export function totalLine(name: string, bytes: number): string {
  return `  ${name.padEnd(10)}${sizeColumn(formatSize(bytes))}  ${paint("dim", count(bytes, "byte"))}`;
}

const shareRow = table("  ", sizeColumn, right(6));

/** A row for each part that has any bytes, with its share of them all, in the order of `labels`. */
export function shareLines<Part extends string>(
  bytes: Readonly<Record<Part, number>>,
  labels: Record<Part, string>,
): string[] {
  const parts = (Object.keys(labels) as Part[]).filter((part) => bytes[part] > 0);
  const totalBytes = parts.reduce((total, part) => total + bytes[part], 0);
  return parts.map((part) =>
    shareRow(formatSize(bytes[part]), `${((100 * bytes[part]) / totalBytes).toFixed(1)}%`, labels[part]),
  );
}

/**
 * The flag to mention with each kind of warning. The library's messages name no flag, since the page shows them too.
 */
const FLAG_FOR: Record<string, string> = {
  "ambiguous-version": "--torch",
  "inferred-limit": "--capacity",
  "other-devices": "--device",
  "other-growth": "--device",
  fraction: "--card",
};

export function warningLines(warnings: readonly { readonly kind: string; readonly message: string }[]): string[] {
  return warnings.flatMap(({ kind, message }) => [
    "",
    `${paint("yellow", "note")}: ${message}${Object.hasOwn(FLAG_FOR, kind) ? ` See ${FLAG_FOR[kind]}.` : ""}`,
  ]);
}
