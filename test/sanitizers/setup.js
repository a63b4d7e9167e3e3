// Builds the addon and the stand-in with AddressSanitizer and UBSan, and has every test process load them.
import { execFileSync } from "node:child_process";
import { compileAddon, packageRoot } from "../../scripts/build/compile-addon.js";
import { buildStandIn } from "../support/stand-in/index.js";

export const SANITIZER_FLAGS = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

const runtimeOf = (name) =>
  execFileSync(process.env.CXX || "c++", [`-print-file-name=${name}`], { encoding: "utf8" }).trim();

export default function setup({ provide }) {
  process.env.MEMTWIN_ADDON = compileAddon({ out: `${packageRoot}build/sanitized`, sanitize: "address,undefined" });
  provide("standIn", buildStandIn(SANITIZER_FLAGS));
  // Built now, so that no compiler runs under the preloaded runtime.
  buildStandIn();
  // Node is not built with the sanitizer, so its runtime must be preloaded, along with the C++ library whose `throw` it
  // intercepts.
  process.env.LD_PRELOAD = `${runtimeOf("libasan.so")} ${runtimeOf("libstdc++.so")}`;
  // vitest kills its processes, so leaks are looked for in the programs that the tests start.
  process.env.ASAN_OPTIONS = "detect_leaks=0";
}
