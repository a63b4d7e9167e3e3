import { readdirSync, readFileSync } from "node:fs";
import { parsePlan } from "../../src/index.js";

const FOLDER = new URL("../fixtures/fuzz/", import.meta.url);

/** Shrunk plans on which two back ends once differed. An op with a finding says so in its site: "expect KIND". */
export const FUZZ_CORPUS = readdirSync(FOLDER)
  .sort()
  .map((name) => {
    const text = readFileSync(new URL(name, FOLDER), "utf8");
    const plan = parsePlan(text);
    const findings = plan.steps
      .filter(({ op }) => op.site)
      .map(({ op, line }) => ({ kind: op.site.split(" ")[1], line }));
    return { name, text, plan, findings };
  });
