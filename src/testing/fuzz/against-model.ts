import { specOf } from "../../core/plan/op-table.js";
import type { Plan } from "../../core/plan/reader.js";
import { type Finding, type OpResult, PlanRun, type Report, type Warning } from "../../core/simulator/index.js";
import { count, InputError, LimitError, messageOf } from "../../core/support/index.js";
import { Model, type ModelFinding } from "../model/model.js";
import { orRefusal } from "../plans/bad-input.js";
import type { Coverage, Mismatch, Verdict } from "./verdict.js";

/** The model's time grows with the square of this. */
const MOST_OPS = 20_000;

function reportOf({ header, steps }: Plan): Report {
  const run = new PlanRun({ ...header, leaks: true });
  try {
    for (const { op, line } of steps) run.pushOp(op, line);
    return run.finish();
  } finally {
    run.dispose();
  }
}

/** Runs a plan on the naive model. With `values` false, it is quick even on large buffers. */
export function modelOf({ header, steps }: Plan, { values = true } = {}): Model {
  if (steps.length > MOST_OPS) throw new LimitError(`The naive model takes at most ${count(MOST_OPS, "op")}.`);
  const model = new Model({ ...header, values });
  for (const { op, line } of steps) model.apply(op, line);
  return model;
}

export function coverageOf(model: Model): Coverage {
  return {
    ops: model.opsRun,
    findings: model.finish().map(({ kind }) => kind),
    comparedBytes: model.readBytes.withValue,
    skippedBytes: model.readBytes.withoutValue,
    passedDataBetweenStreams: model.passedDataBetweenStreams,
  };
}

function compareFindings(wanted: readonly ModelFinding<string>[], found: readonly (Finding | Warning)[]): Mismatch[] {
  const mismatches: Mismatch[] = [];
  const unmatched = [...found];
  for (const { kind, line, rivalLines } of wanted) {
    const at = unmatched.findIndex((each) => each.kind === kind && each.line === line);
    if (at < 0) {
      mismatches.push({
        kind: `missed ${kind}`,
        line,
        message: `The model finds ${kind}, and the simulator does not.`,
      });
      continue;
    }
    const [{ relatedLines }] = unmatched.splice(at, 1);
    if (rivalLines && !rivalLines.some((rival) => relatedLines.includes(rival))) {
      const message = `The simulator blames lines [${relatedLines}], but the op races with [${[...new Set(rivalLines)]}].`;
      mismatches.push({ kind: "wrong rival", line, message });
    }
  }
  for (const { kind, line } of unmatched) {
    mismatches.push({ kind: `false ${kind}`, line, message: `The simulator finds ${kind}, and the model does not.` });
  }
  return mismatches;
}

function compareResults(wanted: readonly OpResult[], found: readonly OpResult[]): Mismatch[] {
  const textsOf = (results: readonly OpResult[]): Map<number, string> =>
    new Map(
      results.map(({ line, hex, digest, offsets, current }) => [
        line,
        JSON.stringify({ hex, digest, offsets, current }),
      ]),
    );
  const [model, simulator] = [textsOf(wanted), textsOf(found)];
  return [...new Set([...model.keys(), ...simulator.keys()])]
    .filter((line) => model.get(line) !== simulator.get(line))
    .map((line) => ({
      kind: "wrong result",
      line,
      message: `The simulator gives ${simulator.get(line) ?? "nothing"}, and the model ${model.get(line) ?? "nothing"}.`,
    }));
}

function compare(model: Model | InputError, report: Report | InputError): Mismatch[] {
  if (!(model instanceof InputError || report instanceof InputError)) {
    // Which updates a driver may refuse is a guess, so the model does not predict that warning.
    const warnings = report.warnings.filter(({ kind }) => kind !== "doubtful-update");
    return [
      ...compareFindings([...model.finish(), ...model.warnings], [...report.findings, ...warnings]),
      ...compareResults(model.results, report.results),
    ];
  }
  const refusals = [model, report].filter((each) => each instanceof InputError);
  if (refusals.length === 2 && refusals[0].line === refusals[1].line) return [];
  const [first] = refusals.sort((one, other) => one.line! - other.line!);
  const who = first === model ? "model" : "simulator";
  return [{ kind: `refused by ${who}`, line: first.line, message: `Only the ${who} says: ${first.message}` }];
}

/** Runs a plan of well-formed ops on the simulator and on the naive model, and gives the first difference. */
export const checkAgainstModel = (plan: Plan): Verdict =>
  checkAgainst(
    orRefusal(() => modelOf(plan)),
    plan,
  );

/** Like `checkAgainstModel`, given a model that has already run the plan, or the error with which it refused. */
export function checkAgainst(model: Model | InputError, plan: Plan): Verdict {
  if (model instanceof LimitError) return { refusal: model.message };
  let mismatches: Mismatch[];
  try {
    mismatches = compare(
      model,
      orRefusal(() => reportOf(plan)),
    );
  } catch (error) {
    mismatches = [{ kind: "crash", message: `The simulator threw: ${messageOf(error)}` }];
  }
  // Rank leaks last: a leak is found only at the end, although it is reported on an early line.
  const rank = ({ kind, line = 0 }: Mismatch): number => (kind.endsWith("leak") ? Number.MAX_SAFE_INTEGER : line);
  const [mismatch] = mismatches.sort((one, other) => rank(one) - rank(other));
  const hasFacts = plan.steps.some(({ op }) => Object.keys(specOf(op.op).facts ?? {}).some((key) => key in op));
  if (mismatch && hasFacts) return { refusal: "The model does not know the facts that a Device adds to its ops." };
  if (!(model instanceof InputError)) return { mismatch, coverage: coverageOf(model) };
  return mismatch ? { mismatch } : { refusal: `Line ${model.line}: ${model.message}` };
}
