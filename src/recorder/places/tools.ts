import { spawnSync } from "node:child_process";

const TIME_LIMIT_MS = 120_000;
const MOST_OUTPUT_BYTES = 2 ** 28;

export type ToolResult = { readonly output: string } | { readonly failure: string; readonly isInstalled: boolean };

/**
 * Runs each command in turn with `lines` as input, until one succeeds. Else gives the first installed one's failure.
 */
export function runFirstTool(commands: readonly (readonly string[])[], lines: readonly string[]): ToolResult {
  let failure: string | undefined;
  for (const [tool, ...flags] of commands) {
    const { error, status, signal, stdout, stderr } = spawnSync(tool, flags, {
      input: lines.map((line) => `${line}\n`).join(""),
      encoding: "utf8",
      timeout: TIME_LIMIT_MS,
      maxBuffer: MOST_OUTPUT_BYTES,
      // Without these, the tools would translate their output, and ask servers for debug information.
      env: { ...process.env, LC_ALL: "C", DEBUGINFOD_URLS: "" },
    });
    if (status === 0 && !error) return { output: stdout };
    const code = (error as NodeJS.ErrnoException | undefined)?.code;
    if (code === "ENOENT") continue;
    if (code === "ETIMEDOUT") return { failure: `${tool} took over ${TIME_LIMIT_MS / 1000} s`, isInstalled: true };
    failure ??= stderr?.trim().split("\n")[0] || error?.message || `${tool} ended with ${signal ?? status}`;
  }
  return { failure: failure ?? `${commands[0][0]} is not installed`, isInstalled: failure !== undefined };
}
