import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { runCli, temporaryFolder } from "./cli.js";

/** The lines of a source file that match, as `file:line` with no folder. */
export function sitesOf(path, pattern) {
  const lines = readFileSync(path, "utf8").split("\n");
  const sites = lines.flatMap((line, index) => (pattern.test(line) ? `${basename(path)}:${index + 1}` : []));
  if (sites.length === 0) throw new Error(`No line of ${path} matches ${pattern}.`);
  return sites;
}

/** Each kind once. */
export const kindsOf = (problems) => [...new Set(problems.map(({ kind }) => kind))];

/** Runs a command under `memtwin check --no-gpu`. `report` is the JSON report, if one was written. */
export function checkWithoutGpu(command, { flags = [], ...options } = {}) {
  const path = join(temporaryFolder(), "report.json");
  const result = runCli(["check", "--no-gpu", "--json", "--report", path, ...flags, "--", ...command], options);
  return { ...result, report: existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined };
}
