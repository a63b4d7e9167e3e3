// Asks PyTorch's own parsers about each line of the input, and prints what each release made of it.
// node record-settings.js BUILDS < settings.txt, where BUILDS has a folder from build.sh for each release, such as 2.11.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A CPU build's parser lacks these, so it has no verdict on them. */
const CUDA_KEYS = /backend|release_lock|register|pinned_reserve|pinned_free|graph_capture|per_process|throw_on/;

const builds = process.argv[2];
const releases = readdirSync(builds)
  .filter((release) => existsSync(join(builds, release, "read-settings")))
  .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));

function readingBy(release, config) {
  const env = { ...process.env, PYTORCH_CUDA_ALLOC_CONF: config };
  const { status, stdout } = spawnSync(join(builds, release, "read-settings"), { env, encoding: "utf8" });
  return status === 0 ? JSON.parse(stdout) : null;
}

for (const config of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const groups = new Map();
  for (const release of releases) {
    if (CUDA_KEYS.test(config) && !existsSync(join(builds, release, "libc10_cuda.so"))) continue;
    const reading = JSON.stringify(readingBy(release, config));
    groups.set(reading, [...(groups.get(reading) ?? []), release]);
  }
  const readings = Object.fromEntries([...groups].map(([reading, names]) => [names.join(" "), JSON.parse(reading)]));
  console.log(JSON.stringify({ config, readings }));
}
