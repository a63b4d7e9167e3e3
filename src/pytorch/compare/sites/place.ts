/** A call site, taken apart. A C++ function or an operator has only a name. */
export interface SitePlace {
  /** With its folder. */
  readonly file: string;
  readonly line: number;
  readonly name: string;
}

export function placeOf(site: string): SitePlace {
  const [, file, line, name = ""] = /^(.*?):(-?\d+)(?: (.*))?$/s.exec(site) ?? [];
  return line === undefined ? { file: "", line: 0, name: site } : { file, line: Number(line), name };
}
