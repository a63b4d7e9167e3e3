import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const packageRoot = fileURLToPath(new URL("../../", import.meta.url));

/** What the build of native/ makes. */
export const NATIVE_FILES = [
  "memtwin.node",
  ...["recorder", "preload", "cuda", "cudart-12", "cudart-13"].map((name) => `libmemtwin-${name}.so`),
];

function findCmakeJs() {
  const require = createRequire(import.meta.url);
  try {
    require.resolve("node-addon-api");
    return join(dirname(require.resolve("cmake-js/package.json")), "bin/cmake-js");
  } catch {
    throw new Error("it needs two more packages: npm install --no-save cmake-js node-addon-api");
  }
}

/** Compiles native/ in the folder `out`, and gives the addon's path. `sanitize` is a list such as "address,undefined". */
export function compileAddon({ out, sanitize = "" }) {
  if (process.platform !== "linux") throw new Error("it runs on Linux only (on Windows, use WSL 2).");
  if (spawnSync("cmake", ["--version"]).status !== 0)
    throw new Error("it needs CMake 3.16 or later and a C++17 compiler.");
  const options = [
    ...["--directory", `${packageRoot}native`, "--out", out, "--parallel", String(availableParallelism())],
    `--CDMEMTWIN_WERROR=${process.env.CI ? "ON" : "OFF"}`,
    `--CDMEMTWIN_SANITIZE=${sanitize || "OFF"}`,
  ];
  // `build` alone would keep the options of an earlier run.
  for (const command of ["configure", "build"]) {
    const run = spawnSync(process.execPath, [findCmakeJs(), command, ...options], { encoding: "utf8" });
    if (run.status !== 0) throw new Error(`cmake-js ${command} failed.\n${run.stdout}${run.stderr}`);
  }
  return join(out, "Release/memtwin.node");
}
