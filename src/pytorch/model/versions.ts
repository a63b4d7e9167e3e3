import { InputError, quote } from "../../core/support/index.js";

/** A release of PyTorch, as 100 × major + minor, so that 2.11 is 211 and versions compare as numbers. */
export type TorchVersion = number;

/** Both ends count. */
export interface VersionRange {
  readonly oldest: TorchVersion;
  readonly newest: TorchVersion;
}

/** The releases whose allocators are modelled. One outside them is taken as the nearest. */
export const KNOWN_VERSIONS: VersionRange = { oldest: 200, newest: 214 };

/** Reads what `torch.__version__` gives, such as `2.11.0+cu130`, or just `2.11`. */
export function parseTorchVersion(text: string): TorchVersion {
  const [, major, minor] = /^(?:torch[-= ]*)?v?(\d)\.(\d\d?)(?:[.+a-z][\w.+-]*)?$/i.exec(text.trim()) ?? [];
  if (!major) throw new InputError(`${quote(text)} is not a PyTorch version. Give one such as 2.11 or 2.11.0+cu130.`);
  return 100 * Number(major) + Number(minor);
}

export function formatTorchVersion(version: TorchVersion): string {
  return `${Math.floor(version / 100)}.${version % 100}`;
}
