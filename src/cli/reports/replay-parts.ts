import { count, formatSize, printable } from "../../core/support/index.js";
import { right } from "../table.js";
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

export function warningLines(warnings: readonly { readonly message: string }[]): string[] {
  return warnings.flatMap(({ message }) => ["", `${paint("yellow", "note")}: ${message}`]);
}
