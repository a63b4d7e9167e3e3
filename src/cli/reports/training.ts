import { count, formatSize, quote } from "../../core/support/index.js";
import type { Categories } from "../../pytorch/training/categories.js";
import { type Growth, LEAST_STEPS } from "../../pytorch/training/growth.js";
import type { Phase } from "../../pytorch/training/phases.js";
import type { TrainingReport } from "../../pytorch/training/training.js";
import { right, table } from "../table.js";
import { paint } from "../terminal.js";
import { shareLines, siteName } from "./replay-parts.js";

type Report = TrainingReport & { readonly ooms: number; readonly devices: readonly unknown[] };

const SITES_SHOWN = 10;
const CATEGORIES: Record<keyof Categories, string> = {
  parameterBytes: "parameters and buffers",
  gradientBytes: "gradients",
  optimizerBytes: "optimizer state",
  activationBytes: "activations",
  temporaryBytes: "temporaries",
  otherBytes: "other: data, workspaces, and what earlier steps kept",
  unknownBytes: "unknown",
};
const PHASES: Record<Phase, string> = {
  setup: "the setup, before the first step",
  forward: "a forward pass",
  backward: "a backward pass",
  optimizer: "an optimizer's step",
};

const growthRow = table("  ", right(18));

function* categoryLines({ categoriesAtPeak: bytes, peakPhase }: TrainingReport): Generator<string> {
  if (Object.entries(bytes).every(([part, size]) => size === 0 || part === "unknownBytes")) return;
  yield* [
    "",
    `${paint("bold", "What the peak of requested bytes is")} (inferred from lifetimes, stacks and annotations)`,
  ];
  yield* shareLines(bytes, CATEGORIES);
  if (peakPhase) yield `  It falls in ${PHASES[peakPhase]}.`;
}

function* siteLines(sites: readonly Growth[]): Generator<string> {
  for (const { site, bytesPerStep, afterSteps } of sites.slice(0, SITES_SHOWN)) {
    yield growthRow(
      `${formatSize(bytesPerStep)} a step`,
      siteName(site) + (afterSteps ? ", in a loop after the last step" : ""),
    );
  }
  const rest = sites.slice(SITES_SHOWN);
  const restBytes = rest.reduce((total, { bytesPerStep }) => total + bytesPerStep, 0);
  if (rest.length > 0)
    yield growthRow(`${formatSize(restBytes)} a step`, `from ${count(rest.length, "other site")}; --json has all`);
}

function* runsOutLines({ runsOutAtStep, growth, ooms }: Report): Generator<string> {
  if (growth.every(({ afterSteps }) => afterSteps)) return;
  const step = runsOutAtStep?.toLocaleString("en-US");
  if (step === undefined) yield "  Give --capacity to see at which step memory would run out.";
  else if (ooms > 0) yield `  Memory runs out in step ${step}.`;
  else yield `  At this rate, tensors alone fill the capacity in step ${step}. Fragmentation can make it sooner.`;
}

function* growthLines(report: Report): Generator<string> {
  const { steps, stepAnnotation, growthVerdict, growth, possibleGrowth } = report;
  yield "";
  if (steps === 0) {
    yield `${paint("bold", "Growth")}: not known. No steps were found, in annotations or by repetition.`;
    return;
  }
  const source = stepAnnotation === null ? "found by repetition" : `marked by ${quote(stepAnnotation)}`;
  yield `${paint("bold", "Growth")} over ${count(steps, "step")}, ${source}`;
  if (growthVerdict === "steady")
    yield `  Nothing grows after the warm-up${report.devices.length > 1 ? ", on this device" : ""}.`;
  if (growthVerdict === "growing") yield* [...siteLines(growth), ...runsOutLines(report)];
  if (steps < LEAST_STEPS && growth.length === 0)
    yield `  Too few steps to tell. Record at least ${LEAST_STEPS}, and better 10.`;
  else if (possibleGrowth.length > 0) {
    yield "  These rose too seldom, or paused too long, to tell a leak from a warm-up. Record more steps.";
    yield* siteLines(possibleGrowth);
  }
}

/** Each section starts with an empty line. */
export function* trainingLines(report: Report): Generator<string> {
  yield* categoryLines(report);
  yield* growthLines(report);
}
