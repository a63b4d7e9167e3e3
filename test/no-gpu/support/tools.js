// The tools that these tests need beside a C++ compiler. .ci/tools installs what a machine lacks into build/tools.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findProgram } from "../../../dist/recorder/launch/programs.js";
import { findInToolkit, findNvcc } from "../../../dist/recorder/launch/toolkit.js";

const INSTALLED = fileURLToPath(new URL("../../../build/tools/", import.meta.url));

/** Gives the first path that exists. With none, tests that need the tool are skipped, except in CI, where they fail. */
function found(what, ...paths) {
  const path = paths.find((each) => each && existsSync(each));
  if (!path && process.env.CI) throw new Error(`${what} is missing. Run .ci/tools to install it.`);
  return path;
}

export const nvcc = () => found("nvcc", findNvcc(), join(INSTALLED, "cuda-13/bin/nvcc"));

export const nvcc12 = () => found("CUDA 12's nvcc", process.env.NVCC_12, join(INSTALLED, "cuda-12/bin/nvcc"));

export const cuobjdump = () =>
  found("cuobjdump", findInToolkit("cuobjdump"), join(INSTALLED, "cuobjdump/bin/cuobjdump"));

export const pythonWithBindings = () =>
  found("Python with cuda-bindings", process.env.PYTHON_WITH_BINDINGS, join(INSTALLED, "bindings/bin/python"));

export const cargo = () => found("cargo", findProgram("cargo"), join(INSTALLED, "rust/bin/cargo"));

/** The folder with the include/ and lib/ of an nvcc's toolkit. It is asked, since it may be a link or a script. */
export function toolkitOf(compiler) {
  const { stderr } = spawnSync(compiler, ["--dryrun", "-E", "any.cu"], { encoding: "utf8" });
  return join(/^#\$ INCLUDES="-I([^"]+)"/m.exec(stderr)[1], "..");
}
