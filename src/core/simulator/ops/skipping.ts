// What an op that is not carried out does to names. It works from the op table, so it holds for every op.
import type { NameSpace } from "../../plan/fields.js";
import { nameUsesOf } from "../../plan/name-uses.js";
import { type Names, SKIPPED } from "../names.js";
import type { State } from "../state.js";
import type { Step } from "../step.js";
import { requireUnusedName } from "./buffers.js";
import { destroyPrevious } from "./destroy.js";
import { requireNew } from "./streams.js";

const tableOf = (state: State, space: NameSpace): Names<object> => state[`${space}s`];

export function requireBound(
  state: State,
  { space, name }: { space: NameSpace; name: string },
): object | typeof SKIPPED {
  const binding = tableOf(state, space).find(name);
  if (binding === undefined) throw tableOf(state, space).unbound(name);
  return binding;
}

/**
 * Skips an op, and binds the names that it would have defined to `SKIPPED`, so that later ops on them are skipped too.
 * It first validates all the op's names, since bad input comes before any finding. Returns whether the op uses a name
 * that is itself `SKIPPED`.
 */
export function skip(state: State, step: Step): boolean {
  const names = nameUsesOf(step.op);
  let usesSkipped = false;
  for (const { space, name, binds } of names) {
    if (binds) {
      if (space === "buffer") requireUnusedName(state, name);
      else if (space === "stream" || space === "context" || space === "scope" || space === "draft")
        requireNew(state, space, name);
      continue;
    }
    if (requireBound(state, { space, name }) === SKIPPED) usesSkipped = true;
  }
  for (const { space, name, binds } of names) {
    if (!binds) continue;
    destroyPrevious(state, space, name, step);
    tableOf(state, space).set(name, SKIPPED);
  }
  return usesSkipped;
}
