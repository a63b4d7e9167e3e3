// Runs the commands of each "console" block, which must print what the block shows. "…" stands for any text.
import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { CLI_PATH } from "../support/cli.js";
import { blocksOf, PAGES } from "./pages.js";

const transcripts = PAGES.flatMap(blocksOf)
  .filter(({ language }) => language === "console")
  .flatMap(({ place, text }) => {
    const parts = text.split(/^\$ /m).slice(1);
    return parts.map((part) => {
      const [command, ...shown] = part.trimEnd().split("\n");
      return { place, command, shown: shown.join("\n") };
    });
  });

/** Standard error is left out: it has progress lines, which depend on the speed of the machine. */
function outputOf(command) {
  const script = `memtwin() { "$NODE" "$CLI_PATH" "$@"; }; ${command}`;
  const env = { ...process.env, NODE: process.execPath, CLI_PATH, FORCE_COLOR: undefined };
  return spawnSync("sh", ["-c", script], { env, encoding: "utf8", timeout: 100_000 }).stdout.trimEnd();
}

function patternOf(shown) {
  const literals = shown.split("…").map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${literals.join(".*")}$`, "s");
}

test.each(transcripts)("$place: $command", ({ command, shown }) => {
  expect(outputOf(command)).toMatch(patternOf(shown));
});

describe("this check itself", () => {
  test("finds transcripts", () => expect(transcripts.length).toBeGreaterThan(0));

  test("refuses output that differs, or that is cut with no mark", () => {
    const shown = ["one\n1.5 (two)\nthree", "…\n1.5 (two)\n…", "…\n1.6 (two)\n…", "one\nthree", "one"];
    const matches = shown.map((text) => patternOf(text).test("one\n1.5 (two)\nthree"));
    expect(matches).toEqual([true, true, false, false, false]);
  });
});
