import { readdirSync, readFileSync } from "node:fs";
import { circlesIn } from "./circles.js";
import { violationsIn } from "./rules.js";

const files = ["assembly", "src", "web", "bench", "examples"]
  .flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name.replaceAll("\\", "/")}`),
  )
  .filter((file) => /\.[cm]?[jt]sx?$/.test(file) && !file.includes("/node_modules/"));
const texts = new Map(files.map((file) => [file, readFileSync(file, "utf8")]));
const violations = [...files.flatMap((file) => violationsIn(file, texts.get(file))), ...circlesIn(texts)];
console.log([...violations, `${files.length} files checked, ${violations.length} breaches of the rules.`].join("\n"));
process.exitCode = violations.length > 0 ? 1 : 0;
