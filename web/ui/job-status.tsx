import type { VNode } from "preact";
import type { Job } from "../worker/use-job.js";
import { Alert } from "./alert.js";

/** A running task's progress with a way to stop it, or why it failed. */
export function JobStatus({ job, onStop = job.stop }: { job: Job; onStop?: () => void }): VNode | null {
  if (job.error !== undefined) return <Alert onClose={job.dismiss}>{job.error}</Alert>;
  if (!job.progress) return null;
  const { label, share } = job.progress;
  return (
    <div class="job">
      <span role="status">{label}</span>
      {share === undefined ? (
        <progress key="unknown" aria-label={label} />
      ) : (
        <progress aria-label={label} value={share} />
      )}
      <button type="button" onClick={onStop}>
        Stop
      </button>
    </div>
  );
}
