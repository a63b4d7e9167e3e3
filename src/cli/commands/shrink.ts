import type { Command } from "commander";
import type { Plan, PlanStep } from "../../core/plan/reader.js";
import { type Finding, FINDING_KINDS, type FindingKind, formatFinding } from "../../core/simulator/index.js";
import { count, InputError } from "../../core/support/index.js";
import { renumbered, textOf } from "../../testing/plans/numbering.js";
import { MADE_UP_LINE } from "../../testing/shrink/condense.js";
import { findingsOf } from "../../testing/shrink/findings-of.js";
import { shrinkFinding } from "../../testing/shrink/shrink-finding.js";
import { aboutFile, refuseOverwriting, writeWhole } from "../files.js";
import { describeMismatch } from "../fuzz/report.js";
import { shrinkDivergence } from "../fuzz/shrink-divergence.js";
import { integerOption, parseTime, sizeOption } from "../options.js";
import { readPlan } from "../plan-file.js";
import { print, printError, printJson, Progress } from "../terminal.js";

const DEFAULT_TIME_MS = 60_000;

interface Flags {
  kind?: FindingKind;
  line?: number;
  leaks?: boolean;
  capacity?: number;
  gpu?: boolean;
  model?: boolean;
  time?: number;
  out?: string;
  json?: boolean;
}

/** `failure` and `story` use the short plan's line numbers. The steps of `plan` keep the long plan's. */
interface Shrunk {
  plan: Plan;
  failure: { kind: string; line?: number; message: string };
  story: string;
}

function chooseFinding(findings: readonly Finding[], { kind, line }: Flags): Finding {
  const chosen = findings.find((each) => (kind ?? each.kind) === each.kind && (line ?? each.line) === each.line);
  if (chosen) return chosen;
  const hint =
    findings.length > 0
      ? `Its first finding is ${findings[0].kind}, on line ${findings[0].line}.`
      : "For a leak, add --leaks; for a divergence, --gpu.";
  const where = line === undefined ? "" : ` on line ${line}`;
  throw new InputError(`There is nothing to shrink: the plan has no ${kind ?? "finding"}${where}. ${hint}`);
}

async function shrink(long: Plan, flags: Flags, shouldStop: (best: readonly PlanStep[]) => boolean): Promise<Shrunk> {
  // Bad input is caught here, before a child process starts. With --model it is not, since refusals are compared too.
  const findings = flags.model ? [] : findingsOf(long, flags.leaks || flags.kind === "leak");
  if (flags.gpu || flags.model) {
    const { plan, mismatch } = await shrinkDivergence(long, flags.gpu ? "gpu" : "model", shouldStop);
    return { plan, failure: mismatch, story: describeMismatch(mismatch) };
  }
  const target = chooseFinding(findings, flags);
  const plan = await shrinkFinding(long, findings, target, shouldStop);
  const line = plan.steps.findIndex((step) => step.line === target.line) + 2;
  const failure = chooseFinding(findingsOf(renumbered(plan), target.kind === "leak"), { kind: target.kind, line });
  return { plan, failure, story: formatFinding(failure, flags.out) };
}

async function shrinkFile(path: string, flags: Flags): Promise<void> {
  refuseOverwriting(flags.out, [path]);
  const long = await aboutFile(path, () => readPlan(path, flags.capacity));
  const deadline = performance.now() + (flags.time ?? DEFAULT_TIME_MS);
  const progress = new Progress();
  let timedOut = false;
  const shouldStop = (best: readonly PlanStep[]): boolean => {
    progress.update(() => `${count(best.length, "op")} left`);
    return (timedOut = performance.now() > deadline);
  };
  const { plan, failure, story } = await aboutFile(path, () =>
    shrink(long, flags, shouldStop).finally(() => progress.finish()),
  );

  const text = textOf(plan);
  if (flags.out !== undefined) writeWhole(flags.out, text);
  if (flags.json) {
    const { kind, line, message } = failure;
    const originalLines = plan.steps.map((step) => (step.line === MADE_UP_LINE ? null : step.line));
    const sizes = { ops: plan.steps.length, originalOps: long.steps.length };
    return printJson({ kind, line, message, ...sizes, originalLines, timedOut, plan: text });
  }
  const more = timedOut ? " The time ran out; more --time may cut more." : "";
  const summary = `${story}\n\nCut from ${count(long.steps.length, "op")} to ${plan.steps.length}.${more}`;
  if (flags.out !== undefined) return print(summary);
  printError(summary);
  print(text.trimEnd());
}

export const EXAMPLES = `
  memtwin shrink long.jsonl > short.jsonl
  memtwin shrink long.jsonl --kind race --out race.jsonl
  memtwin shrink long.jsonl --gpu`;

export function define(command: Command): void {
  const ofFindings = ["kind", "line", "leaks"];
  command
    .description("cut a failing plan to a few lines with the same finding or divergence")
    .argument("<plan>", "a plan file, gzipped or not, or - for standard input")
    .addOption(command.createOption("--kind <kind>", "keep the first finding of this kind").choices(FINDING_KINDS))
    .option("--line <n>", "keep the finding on this line (default: the first finding)", integerOption("--line", 1))
    .option("--leaks", "count leaks as findings")
    .option("--capacity <size>", "the simulated device's memory; it goes into the header", sizeOption("--capacity"))
    .addOption(command.createOption("--gpu", "keep a divergence from the GPU").conflicts([...ofFindings, "model"]))
    .addOption(command.createOption("--model", "keep a difference from the naive model").conflicts(ofFindings))
    .option("--time <time>", "settle for the best so far after this long (default: 60s)", parseTime)
    .option("--out <file>", "write the short plan here, not to standard output")
    .option("--json", "print the report, with the plan in it, as JSON")
    .action(shrinkFile);
}
