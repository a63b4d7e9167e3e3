import type { VNode } from "preact";
import type { ViewProps } from "../shell/opening.js";
import { useOpening } from "../shell/use-opening.js";
import { DropZone } from "../ui/drop-zone.js";
import { JobStatus } from "../ui/job-status.js";
import { Warnings } from "../ui/warnings.js";
import { example } from "./example.js";
import { PredictionForm } from "./prediction-form.js";
import { RunCards, RunMakeUp } from "./run-cards.js";
import { SiteChanges } from "./site-changes.js";
import { Slots } from "./slots.js";
import { usePair } from "./use-pair.js";
import { BatchVerdict, ChangeVerdict } from "./verdict.js";

export function CompareView({ opening, chooseFiles, askForFiles, open }: ViewProps): VNode {
  const pair = usePair(opening);
  // The pair remembers its own names, since its two files may come one at a time.
  const reopening = useOpening(opening, undefined, example, open);
  const { job, slots, compared } = pair;

  async function choose(place: number): Promise<void> {
    const files = await askForFiles();
    if (files.length === 1) pair.put(place, files[0]);
    else if (files.length > 1) open({ kind: "comparison", name: files.map(({ name }) => name).join(" and "), files });
  }

  return (
    <div class="stack comparison">
      <div class="floats">
        <JobStatus job={job} />
      </div>
      {slots.some(Boolean) ? (
        <Slots pair={pair} choose={(place) => void choose(place)} />
      ) : (
        <DropZone title="Drop two PyTorch memory snapshots" chooseFiles={chooseFiles} {...reopening}>
          <p>
            See what changed between two runs. From one program at two small batches, find the largest batch that fits.
            Open both files at once, or one after the other. Profiler traces serve too.
          </p>
        </DropZone>
      )}
      {compared && (
        <>
          <ChangeVerdict comparison={compared.comparison} />
          <PredictionForm pair={pair} compared={compared} />
          <BatchVerdict comparison={compared.comparison} />
          <Warnings messages={compared.comparison.warnings.map(({ message }) => message)} />
          <RunCards
            key={[...slots.map((slot) => slot?.id), compared.comparison.a.device, compared.comparison.b.device].join()}
            compared={compared}
          />
          <SiteChanges comparison={compared.comparison} />
          <RunMakeUp compared={compared} />
        </>
      )}
    </div>
  );
}
