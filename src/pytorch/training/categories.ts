import { entryOf } from "../../core/support/index.js";
import { type Category, sortLasting } from "./lasting-blocks.js";
import { newGradients, splitOldBytes } from "./old-bytes.js";
import type { Phases } from "./phases.js";
import { countWhile, type Program, type Stretch, stretchAt, totalBytes } from "./program.js";

import { countSizes, takeOne } from "./size-counts.js";
import { MARK } from "./stack-marks.js";

/** Requested bytes, by what they are used for. The categories are inferred, not recorded. */
export interface Categories {
  /** Includes the model's buffers and frozen parameters. */
  readonly parameterBytes: number;
  readonly gradientBytes: number;
  readonly optimizerBytes: number;
  /** Blocks that a forward pass allocated and keeps. */
  readonly activationBytes: number;
  /** Blocks that are freed in the same phase that allocated them. */
  readonly temporaryBytes: number;
  /** Data, workspaces, caches, and whatever earlier steps kept. */
  readonly otherBytes: number;
  readonly unknownBytes: number;
}

/** Totals the blocks that are live after an event by category, judging by the phases that allocate and free each. */
export function categorize(program: Program, phases: Phases, rows: readonly number[], event: number): Categories {
  const { startEvent, freedEvent, requestedBytes } = program.requests;
  const { passes, stepEnds, updates } = phases;
  const eventCount = program.actions.length;
  const stepOf = (at: number): number => countWhile(stepEnds, (end) => end <= at);
  const firstStepEnd = stepEnds.at(1) ?? passes.at(0)?.endEvent ?? event;
  const isBeforeSteps = (row: number): boolean =>
    startEvent[row] < phases.setupEndEvent || (program.marksOf(row) & (MARK.model | MARK.module)) === MARK.model;
  const lasting = rows.filter((row) => isBeforeSteps(row) && freedEvent[row] >= firstStepEnd);
  const categories = sortLasting(program, phases, lasting);
  const parameters = lasting.filter((row) => categories.get(row) === "parameter");
  // Each parameter can have one gradient.
  const gradients = countSizes(program, parameters);
  const hasState = [...categories.values()].includes("optimizer");
  const { fromProfiler } = program.snapshot;
  const knowsModel = gradients.size > 0 && !fromProfiler;

  const left = new Map<Stretch, Set<number>>();

  /** Whether a block outlives the step after the one that allocated it. */
  const stays = (row: number): boolean => freedEvent[row] >= (stepEnds.at(stepOf(startEvent[row]) + 1) ?? Infinity);

  function ofBackward(row: number): Category {
    const pass = stretchAt(passes, startEvent[row]);
    if (!pass || freedEvent[row] < pass.endEvent)
      return program.marksOf(row) & MARK.module ? "activation" : "temporary";
    if (takeOne(gradients, requestedBytes[row])) return "gradient";
    if (knowsModel || pass.endEvent >= program.endEvent) return stays(row) ? "other" : "temporary";
    return entryOf(left, pass, () => new Set(newGradients(program, pass))).has(row) ? "gradient" : "other";
  }

  function ofOptimizer(row: number): Category {
    const marks = program.marksOf(row);
    if (marks & MARK.state) return "optimizer";
    const next = phases.passAfter(startEvent[row]);
    const update = stretchAt(updates, startEvent[row]);
    const endEvent = update?.endEvent ?? (next < passes.length ? phases.forwardStart(next) : eventCount);
    if (freedEvent[row] < endEvent) return "temporary";
    // Only the optimizer's first update creates state. So blocks of a later update that the trace cuts short are
    // temporary.
    const isFirst = !hasState && (update ? update === updates[0] : stepOf(startEvent[row]) <= 1);
    if (endEvent >= program.endEvent && !isFirst) return "temporary";
    if (update || marks & MARK.optimizer) return "optimizer";
    const isUnmarked = updates.length === 0 && !(marks & MARK.python);
    return isUnmarked && isFirst && (stays(row) || stepEnds.length <= 2) ? "optimizer" : "other";
  }

  function ofForward(row: number): Category {
    const pass = passes.at(phases.passAfter(startEvent[row]));
    if (pass && freedEvent[row] < pass.startEvent) return "temporary";
    if (stretchAt(passes, freedEvent[row])) return "activation";
    return stays(row) ? "other" : "activation";
  }

  function categoryOf(row: number): Category {
    const known = categories.get(row);
    if (known) return known;
    if (startEvent[row] < 0) {
      if (stretchAt(passes, freedEvent[row])) return "activation";
      return takeOne(gradients, requestedBytes[row]) ? "gradient" : "unknown";
    }
    const phase = phases.at(startEvent[row]);
    if (phase === "setup") return event < phases.setupEndEvent ? "temporary" : "other";
    if (phase === "optimizer") return ofOptimizer(row);
    if (phase === "backward") return ofBackward(row);
    return phase === "forward" ? ofForward(row) : "unknown";
  }

  const totals = {
    parameterBytes: 0,
    gradientBytes: 0,
    optimizerBytes: 0,
    activationBytes: 0,
    temporaryBytes: 0,
    otherBytes: 0,
    unknownBytes: 0,
  };
  for (const row of rows) totals[`${categoryOf(row)}Bytes`] += requestedBytes[row];
  if (!fromProfiler || parameters.length > 0) return totals;
  const old = lasting.filter((row) => startEvent[row] < 0 && !stretchAt(passes, freedEvent[row]));
  for (const [part, bytes] of Object.entries(splitOldBytes(program, phases, totalBytes(program, old)))) {
    totals[part as keyof Categories] += bytes;
    totals.unknownBytes -= bytes;
  }
  return totals;
}
