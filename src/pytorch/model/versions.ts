import { describeValue, InputError } from "../../core/support/index.js";

/** A release of PyTorch, as 100 × major + minor, so that 2.11 is 211 and versions compare as numbers. */
export type TorchVersion = number;

/** Both ends are included. */
export interface VersionRange {
  readonly oldest: TorchVersion;
  readonly newest: TorchVersion;
}

/** The releases whose allocators are modelled. Any other release is treated as the nearest of these. */
export const KNOWN_VERSIONS: VersionRange = { oldest: 200, newest: 215 };

const VERSION = /^(?:(?:py)?torch[-= ]*)?v?(\d)\.(\d\d?)(?:[.+a-z][\w.+-]*)?$/i;

/** Reads what `torch.__version__` gives, such as `2.11.0+cu130`, or just `2.11`. */
export function parseTorchVersion(text: string): TorchVersion {
  // It must be a string: as numbers, 2.10 and 2.1 are equal.
  const [, major, minor] = VERSION.exec(typeof text === "string" ? text.trim() : "") ?? [];
  if (!major) {
    throw new InputError(`${describeValue(text)} is not a PyTorch version. Give one such as "2.11" or "2.11.0+cu130".`);
  }
  return 100 * Number(major) + Number(minor);
}

export function formatTorchVersion(version: TorchVersion): string {
  return `${Math.floor(version / 100)}.${version % 100}`;
}

/** The known releases in a range, oldest first. There is always one. */
export function releasesIn({ oldest, newest }: VersionRange): TorchVersion[] {
  const [first, last] = [oldest, newest].map((end) =>
    Math.min(Math.max(end, KNOWN_VERSIONS.oldest), KNOWN_VERSIONS.newest),
  );
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
