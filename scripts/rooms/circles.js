import { posix } from "node:path";
import { importsOf } from "./rules.js";

/**
 * Resolves an import. TypeScript names a source file by its output's extension, and AssemblyScript with no extension.
 */
function resolve(file, specifier, texts) {
  const path = posix.join(posix.dirname(file), specifier);
  const source = path.replace(/\.([cm]?)jsx?$/, ".$1ts");
  const guesses = [".ts", ".tsx", ".js", "/index.ts"].map((ending) => path + ending);
  return [source, `${source}x`, path, ...guesses].find((each) => texts.has(each));
}

function reachedFrom(file, imports) {
  const reached = new Set(imports.get(file));
  for (const each of reached) for (const next of imports.get(each)) reached.add(next);
  return reached;
}

/** A complaint for each set of files that all lead to each other. `texts` maps paths from the project's root to text. */
export function circlesIn(texts) {
  const files = [...texts.keys()].sort();
  const targetsOf = (file) =>
    importsOf(file, texts.get(file))
      .filter((specifier) => specifier.startsWith("."))
      .flatMap((specifier) => resolve(file, specifier, texts) ?? []);
  const imports = new Map(files.map((file) => [file, targetsOf(file)]));
  const reach = new Map(files.map((file) => [file, reachedFrom(file, imports)]));
  return files.flatMap((file) => {
    const circle = files.filter((other) => reach.get(file).has(other) && reach.get(other).has(file));
    if (circle[0] !== file) return [];
    const links = circle.map((member) => {
      const targets = circle.filter((other) => imports.get(member).includes(other));
      return `  ${member} imports ${targets.join(", ")}`;
    });
    return [["These files import each other in a circle:", ...links].join("\n")];
  });
}
