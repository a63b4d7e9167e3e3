import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runCli, temporaryFolder } from "./cli.js";

/** Runs a command under `memtwin check --no-gpu`. `report` is the JSON report, if one was written. */
export function checkWithoutGpu(command, { flags = [], ...options } = {}) {
  const path = join(temporaryFolder(), "report.json");
  const result = runCli(["check", "--no-gpu", "--json", "--report", path, ...flags, "--", ...command], options);
  return { ...result, report: existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined };
}
