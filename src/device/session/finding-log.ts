import type { Finding, Warning } from "../../core/simulator/index.js";
import { FindingError } from "../errors.js";
import type { Recording } from "./recording.js";
import { callerSite } from "./site.js";

/** Bounds the memory of a long-running server that recovers from its out-of-memory errors. */
const MAX_KEPT_FINDINGS = 10_000;

function withCallerSite<Kind extends string>(found: Finding<Kind>): Finding<Kind> {
  const [place, ...related] = found.places;
  const site = place.site ?? callerSite();
  const places = [site ? { ...place, site } : place, ...related];
  return { ...found, places, sites: places.flatMap((each) => each.site ?? []) };
}

/** Keeps findings and, unless they are only collected, throws them. */
export class FindingLog {
  readonly findings: Finding[] = [];
  readonly warnings: Warning[] = [];
  private unthrown: Finding | undefined;

  constructor(
    readonly throws: boolean,
    private readonly recording: Recording | undefined,
  ) {}

  add(found: Finding): void {
    const finding = withCallerSite(found);
    if (this.findings.length < MAX_KEPT_FINDINGS) this.findings.push(finding);
    if (this.throws) this.unthrown ??= finding;
  }

  warn(warning: Warning): void {
    if (this.warnings.length < MAX_KEPT_FINDINGS) this.warnings.push(withCallerSite(warning));
  }

  /** Runs `body`, which throws its own findings. A finding that another call has yet to throw is set aside. */
  apart<Result>(body: () => Result): Result {
    const { unthrown } = this;
    this.unthrown = undefined;
    try {
      return body();
    } finally {
      this.unthrown = unthrown;
    }
  }

  /**
   * Throws the finding that `add` kept, if any. This is a separate step because an op with a race still runs, and its
   * caller must update its own state first.
   */
  throwAdded(): void {
    const finding = this.unthrown;
    if (finding === undefined) return;
    this.unthrown = undefined;
    // The throw may end the program, so first write out the plan that explains it.
    this.recording?.flushForThrow();
    throw new FindingError(finding);
  }
}
