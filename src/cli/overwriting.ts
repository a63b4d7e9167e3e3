import { statSync } from "node:fs";
import { InputError, orElse } from "../core/support/errors.js";

/** The same for each name of one file. Undefined for all but a plain file. */
function identityOf(path: string): string | undefined {
  const file = orElse(() => statSync(path, { bigint: true }), undefined);
  return file?.isFile() ? `${file.dev}:${file.ino}` : undefined;
}

/** A slip in an output flag must not cost the user a trace that took hours to record. */
export function refuseOverwriting(outputPath: string | undefined, inputPaths: readonly string[]): void {
  const output = outputPath && identityOf(outputPath);
  if (!output || !inputPaths.some((path) => path !== "-" && identityOf(path) === output)) return;
  throw new InputError(`Cannot write ${outputPath}: it is the input. Choose another name.`);
}
