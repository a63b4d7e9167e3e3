import { isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import type { Place } from "../../core/simulator/index.js";
import type { Problem } from "./problems.js";

/** Code hosts match a result to a file by its path from the repository's root, where CI runs. */
function uriOf(path: string): string {
  const fromHere = relative(process.cwd(), path);
  if (fromHere.split(sep)[0] === ".." || isAbsolute(fromHere)) return pathToFileURL(path).href;
  return fromHere.split(sep).map(encodeURIComponent).join("/");
}

/** In a SARIF message, brackets make links. */
const messageOf = (text: string): { text: string } => ({ text: text.replace(/[\\[\]]/g, "\\$&") });

/** The findings of one plan as SARIF 2.1.0. */
export function sarifOf(findings: readonly Problem[], path: string, version: string): object {
  const uri = path === "-" ? "stdin" : uriOf(path);
  const locationOf = ({ line, text, site }: Place, id: number): object => ({
    id,
    physicalLocation: { artifactLocation: { uri }, region: { startLine: line } },
    message: messageOf(site === undefined ? text : `${text} at ${site}`),
  });
  const kinds = [...new Set(findings.map(({ kind }) => kind))];
  const rules = kinds.map((id) => ({ id, shortDescription: { text: id.replaceAll("-", " ") } }));
  const results = findings.map(({ kind, message, fix, places }) => {
    const [location, ...relatedLocations] = places.map(locationOf);
    return {
      ruleId: kind,
      ruleIndex: kinds.indexOf(kind),
      level: "error",
      message: messageOf(`${message}. ${fix}`),
      locations: [location],
      relatedLocations,
    };
  });
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "memtwin", version, rules } }, results }],
  };
}
