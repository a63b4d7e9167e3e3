// Adds streams, holders, alignments and refusals to any script, as far as the allocator supports them.
import type { Choices } from "../../plans/choices.js";
import type { Traits } from "../adapter.js";
import type { Contract } from "../options.js";
import type { Script, Step } from "../steps.js";
import { backlogs, manyHolders } from "./scenes.js";

/** A long run changes its mix after so many steps. */
const STEPS_IN_MIX = 1000;
/** The blocks in a backlog: one for so many ops of the run, within these bounds. */
const BACKLOG = { opsEach: 128, least: 40, most: 1100 };

/** Picks a mix: the odds of each extra step, with 0 for never. With all enabled, no one pattern would build up. */
function oddsFor({ streams, segments, counts, trim }: Traits, choices: Choices, isLong: boolean) {
  const odds = (isSupported: boolean, short: number[], long = short): number =>
    isSupported ? choices.pick(isLong ? long : short) : 0;
  const rarely = (isSupported: boolean): number => odds(isSupported, [0, 0, 10, 40], [0, 200, 1000]);
  return {
    use: odds(streams, [0, 2, 4, 8], [4, 16, 32, 64]),
    // In half of the mixes no event completes before the host waits for it.
    complete: odds(streams, [0, 0, 2, 8], [0, 8]),
    sync: rarely(streams),
    retain: odds(counts, [0, 3, 8], [32]),
    manyHolders: odds(counts, [0], [1000]),
    trim: rarely(trim),
    refuse: rarely(segments),
    freeElsewhere: odds(streams, [0, 2, 8]),
    // With all requests on one stream, a freed block comes back soonest.
    anyOwner: odds(streams, [0, 1, 1]),
  };
}

function* featured(
  steps: Iterable<Step>,
  traits: Traits,
  contract: Contract,
  choices: Choices,
  deepOps: number,
): Generator<Step> {
  let odds = oddsFor(traits, choices, deepOps > 0);
  const happens = (what: keyof typeof odds): boolean => odds[what] > 0 && choices.oneIn(odds[what]);
  const anyStream = (): number => choices.below(contract.streams);
  const doublings = traits.align ? Math.log2(contract.maxAlign / contract.align) : 0;
  const someBlock = (): number => (choices.oneIn(2) ? -1 : choices.below(2 ** 20));

  if (deepOps > 0 && traits.streams) {
    const blocks = Math.min(Math.max(Math.floor(deepOps / BACKLOG.opsEach), BACKLOG.least), BACKLOG.most);
    yield* backlogs(blocks, contract.streams, choices);
  }
  let taken = 0;
  for (const step of steps) {
    if (deepOps > 0 && ++taken % STEPS_IN_MIX === 0) odds = oddsFor(traits, choices, true);
    if (step.op === "allocate" || step.op === "reserve") {
      const align = contract.align * 2 ** (choices.oneIn(2) ? choices.between(0, doublings) : 0);
      yield { ...step, stream: happens("anyOwner") ? anyStream() : 0, align };
    } else if (step.op === "free") {
      const { op, ...which } = step;
      while (happens("use")) yield { ...which, op: "use", stream: anyStream() };
      yield { op, ...which, stream: happens("freeElsewhere") ? anyStream() : undefined };
    }
    if (happens("use")) yield { op: "use", pick: someBlock(), stream: anyStream() };
    if (happens("complete")) yield { op: "complete", stream: anyStream(), count: choices.pick([1, 1, 2, 8]) };
    if (happens("sync")) yield choices.oneIn(2) ? { op: "sync" } : { op: "sync", stream: anyStream() };
    if (happens("retain")) yield { op: "retain", pick: someBlock() };
    if (happens("manyHolders")) yield* manyHolders();
    if (happens("trim")) yield { op: "trim" };
    if (happens("refuse")) yield { op: "refuse-segments", count: choices.pick([1, 1, 2, 3]) };
  }
}

/** `deepOps` is the length of a deep run, and 0 for any other. */
export function withFeatures(
  script: Script,
  traits: Traits,
  contract: Contract,
  choices: Choices,
  deepOps: number,
): Script {
  if (traits.isPlain && !traits.trim) return script;
  const { capacity, steps } = script;
  return {
    capacity,
    steps: (run) => featured(typeof steps === "function" ? steps(run) : steps, traits, contract, choices, deepOps),
  };
}
