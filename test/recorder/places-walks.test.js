import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/cli.js";

const RECORDER = fileURLToPath(new URL("../../native/recorder/", import.meta.url));
const SOURCES = [
  fileURLToPath(new URL("../fixtures/places/walks.cc", import.meta.url)),
  join(RECORDER, "places/walk.cc"),
  join(RECORDER, "places/frame-rules.cc"),
];
const QUICK = ["recursion", "alloca", "aligned", "exceptions", "fiber", "qsort", "threads", "libraries"];

/** Two such libraries, loaded in turn at one address, share a return address but have frames of different sizes. */
function buildLibrary(folder, frameBytes) {
  const [source, library] = ["c", "so"].map((ending) => join(folder, `${frameBytes}.${ending}`));
  writeFileSync(source, `void callBack(void (*f)(void)) { volatile char room[${frameBytes}]; f(); room[0] = 0; }`);
  execFileSync("gcc", ["-O2", "-shared", "-fPIC", "-o", library, source]);
  return library;
}

test.each(["-O0", "-O2 -DOMITS_FRAME_POINTER"])("the quick walk finds the unwinder's frames, with %s", (flags) => {
  const folder = temporaryFolder();
  const program = join(folder, "walks");
  execFileSync("g++", [
    "-std=c++17",
    "-pthread",
    ...flags.split(" "),
    `-I${RECORDER}`,
    ...SOURCES,
    "-o",
    program,
    "-ldl",
  ]);
  const libraries = [256, 512].map((bytes) => buildLibrary(folder, bytes));
  const lines = new Set(execFileSync(program, libraries, { encoding: "utf8", timeout: 20_000 }).trim().split("\n"));
  // Compilers differ in how they describe this frame.
  expect(lines.delete("aligned-alloca slow") || lines.delete("aligned-alloca quick")).toBe(true);
  expect(lines).toEqual(new Set([...QUICK.map((name) => `${name} quick`), "signal slow"]));
});
