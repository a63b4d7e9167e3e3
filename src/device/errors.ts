import { type Finding, type FindingKind, formatFinding } from "../core/simulator/index.js";

/** A finding, as a `Device` throws it on either back end. */
export class FindingError extends Error {
  override name = "FindingError";
  readonly kind: FindingKind;

  constructor(readonly finding: Finding) {
    super(formatFinding(finding));
    this.kind = finding.kind;
  }
}

/** The simulator was asked for values that only a GPU could know, such as those of a kernel with no twin. */
export class UnknownValuesError extends Error {
  override name = "UnknownValuesError";
}
