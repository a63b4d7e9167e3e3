import type { Command } from "commander";
import { printable } from "../../core/support/index.js";
import { type Check, diagnose } from "../../native-executor/diagnose.js";
import { type Need, needsOfRecording, standInsNeed } from "../../recorder/launch/index.js";
import { EXIT } from "../exit.js";
import { left, table } from "../table.js";
import { paint, printJson, printLines } from "../terminal.js";

const COLOURS = { ok: "green", absent: "yellow", missing: "red", wrong: "red" } as const;
const VERDICTS = {
  [EXIT.clean]: "The GPU is usable.",
  [EXIT.findings]: "The GPU does not do what the simulator says.",
  [EXIT.noGpu]: "There is no usable GPU. The simulator needs none.",
};
const row = table("", left(7), left(9));

/** Only `memtwin check` has these needs, so an unmet one does not change the exit code. */
const checkOf = ({ name, isMet, detail, remedies }: Need): Check => ({
  name,
  status: isMet ? "ok" : "absent",
  detail,
  remedies,
});

function* rows(checks: readonly Check[]): Generator<string> {
  for (const { name, status, detail, remedies } of checks) {
    yield row(paint(COLOURS[status], status.padEnd(7)), name, printable(detail));
    for (const remedy of remedies) yield row("", "", `- ${printable(remedy)}`);
  }
}

export const EXAMPLES = `
  memtwin doctor
  memtwin doctor > /dev/null && memtwin diff plan.jsonl

It exits with 3 if there is no usable GPU.`;

export function define(command: Command): void {
  command
    .description("say what this machine has for running on a GPU, what it lacks, and what to do")
    .option("--json", "print the report as JSON")
    .action(async ({ json }: { json?: boolean }) => {
      const checks = diagnose();
      const recording = needsOfRecording().map(checkOf);
      const withoutGpu = [checkOf(standInsNeed())];
      const some = (wanted: Check["status"]): boolean => checks.some(({ status }) => status === wanted);
      const exitCode = some("missing") ? EXIT.noGpu : some("wrong") ? EXIT.findings : EXIT.clean;
      process.exitCode = exitCode;
      if (json) await printJson({ usable: exitCode === EXIT.clean, checks, recording, withoutGpu });
      else
        await printLines([
          ...rows(checks),
          "\nBeside a GPU, `memtwin check` needs:",
          ...rows(recording),
          `\n\`memtwin check --no-gpu\` is ${withoutGpu[0].status === "ok" ? "ready" : "not ready"}:`,
          ...rows(withoutGpu),
          `\n${VERDICTS[exitCode]}`,
        ]);
    });
}
