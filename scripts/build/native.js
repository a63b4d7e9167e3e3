// Builds the addon, the recorder and the stand-ins with cmake-js into prebuilds/, where `npm pack` finds them.
// A machine that cannot build them gets a note, unless it is CI or asked for this step.
import { copyFileSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { compileAddon, NATIVE_FILES, packageRoot } from "./compile-addon.js";

const required = Boolean(process.env.CI) || process.argv.includes("native");
try {
  const built = compileAddon({ out: `${packageRoot}build/native` });
  const folder = `${packageRoot}prebuilds/${process.platform}-${process.arch}`;
  mkdirSync(folder, { recursive: true });
  // Writing over a library that a running process has mapped would crash that process.
  for (const name of NATIVE_FILES) {
    copyFileSync(join(dirname(built), name), `${folder}/memtwin.tmp`);
    renameSync(`${folder}/memtwin.tmp`, `${folder}/${name}`);
  }
} catch (error) {
  console.error(`The GPU addon was not built: ${error.message}`);
  if (required) process.exit(1);
  console.error("Everything but `check` and the GPU features works without it. `npm run build:native` tries again.");
}
