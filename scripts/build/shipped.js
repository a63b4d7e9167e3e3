import { existsSync } from "node:fs";
import { join } from "node:path";
import { NATIVE_FILES } from "./compile-addon.js";

const PREBUILT = [...NATIVE_FILES, "patches.fatbin", "sweeper.fatbin"];
const SHIPPED = [...PREBUILT.map((name) => `prebuilds/linux-x64/${name}`), "include/memtwin.h"];

/**
 * The build carries on without a compiler or nvcc, and npm silently leaves out a listed file that is absent. So this
 * warns `npm pack` of what the package in `root` lacks, and stops `npm publish`.
 */
export function checkShippedFiles(root, npmCommand) {
  const missing = SHIPPED.filter((path) => !existsSync(join(root, path)));
  if (missing.length === 0 || !["pack", "publish"].includes(npmCommand)) return;
  const text = `This package lacks ${missing.join(", ")}. A whole one is built on Linux x64, with CMake, g++ and nvcc.`;
  if (npmCommand === "publish") throw new Error(text);
  console.error(`WARNING: ${text}`);
}
