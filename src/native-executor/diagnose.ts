import { count, formatSize, GpuUnavailableError, messageOf } from "../core/support/index.js";
import { DriverError } from "./addon/driver-error.js";
import { addonPath, driverLibrary, GpuLoadError, loadAddon, requireAddon } from "./addon/load.js";
import { diffPlan } from "./diff-plan.js";
import { describeDriver, describeGpu, type GpuInfo } from "./gpu-info.js";
import { type LibraryName, openLibrary } from "./libraries/open.js";

export interface Check {
  readonly name: string;
  /** "absent" is for a library that only some programs need. */
  readonly status: "ok" | "missing" | "absent" | "wrong";
  readonly detail: string;
  readonly remedies: readonly string[];
}

const LIBRARY_USES: Record<LibraryName, string> = {
  NVRTC: "compiling CUDA C++",
  cuRAND: "random numbers",
  cuBLAS: "matrix products",
};

const SELF_TEST = `{"memtwin":1}
{"op":"alloc","id":"staging","bytes":1001,"kind":"pinned"}
{"op":"alloc","id":"data","bytes":1001}
{"op":"write","to":"staging","seed":1}
{"op":"capture"}
{"op":"copy","from":"staging","to":"data"}
{"op":"kernel","reads":["data"],"writes":["data"]}
{"op":"end-capture","graph":"step"}
{"op":"launch","graph":"step"}
{"op":"read","from":"data"}`;

const ok = (name: string, detail: string): Check => ({ name, status: "ok", detail, remedies: [] });

function gpuCheck({ ordinal, name, totalBytes, computeCapability, features }: GpuInfo): Check {
  const has = Object.entries(features).flatMap(([feature, present]) => (present ? [feature] : []));
  const facts = [name, formatSize(totalBytes), `compute capability ${computeCapability}`, ...has];
  return ok(`GPU ${ordinal}`, facts.join(", "));
}

function selfTest(): Check {
  const { agree, divergences, comparedBytes } = diffPlan(SELF_TEST);
  if (agree) return ok("self-test", `GPU 0 and the simulator agree on ${count(comparedBytes, "byte")}`);
  const remedy = "Try once more with no other program on the GPU. If it stays, please report it with this output.";
  return { name: "self-test", status: "wrong", detail: divergences[0].message, remedies: [remedy] };
}

function libraryCheck(name: LibraryName): Check {
  try {
    return ok(name, openLibrary(name));
  } catch (error) {
    const remedies = messageOf(error).split("\n  - ").slice(1);
    return { name, status: "absent", detail: `it does not load; only ${LIBRARY_USES[name]} would need it`, remedies };
  }
}

/** Checks each requirement for a working GPU in turn, and stops at the first that is missing. */
export function diagnose(): Check[] {
  const checks = [ok("Node.js", `${process.version} on ${process.platform}-${process.arch}`)];
  try {
    requireAddon();
    checks.push(ok("addon", addonPath()));
    const addon = loadAddon();
    const { devices } = addon.describeDriver();
    const gpus = Array.from({ length: devices }, (_, ordinal) => describeGpu(addon, ordinal));
    checks.push(ok("driver", `${driverLibrary()}, ${describeDriver(gpus[0])}`), ...gpus.map(gpuCheck));
    checks.push(selfTest(), ...(Object.keys(LIBRARY_USES) as LibraryName[]).map(libraryCheck));
  } catch (error) {
    if (!(error instanceof GpuUnavailableError || error instanceof DriverError)) throw error;
    const { stage, problem, remedies } =
      error instanceof GpuLoadError ? error : { stage: "device", problem: error.message, remedies: [] };
    checks.push({ name: stage === "device" ? "GPU" : stage, status: "missing", detail: problem, remedies });
  }
  return checks;
}
