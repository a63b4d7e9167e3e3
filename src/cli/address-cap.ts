import { readFileSync } from "node:fs";
import { orElse } from "../core/support/errors.js";

const NO_GUARD_PAGES = "--disable-wasm-trap-handler";
/** Without its guard pages, each WebAssembly memory would still reserve all the addresses that it could get. */
const SHARE_FOR_ONE_MEMORY = 0.1;
const [PAGE_BYTES, MOST_PAGES] = [2 ** 16, 2 ** 16];

/**
 * V8 reserves 10 GiB of addresses around each WebAssembly memory, which `ulimit -v` forbids, and clusters often set
 * that. Only a flag at Node's start turns it off, so the command runs again with the flag, and exits as that run does.
 */
export async function restartIfAddressesAreCapped(): Promise<void> {
  const limits = orElse(() => readFileSync("/proc/self/limits", "latin1"), "");
  const capBytes = Number(/^Max address space +(\d+)/m.exec(limits)?.[1]);
  if (!capBytes || process.execArgv.includes(NO_GUARD_PAGES)) return;
  if (!process.allowedNodeEnvironmentFlags.has(NO_GUARD_PAGES)) return;
  const [{ spawn }, { constants }] = await Promise.all([import("node:child_process"), import("node:os")]);
  const pages = Math.min(Math.floor((SHARE_FOR_ONE_MEMORY * capBytes) / PAGE_BYTES), MOST_PAGES);
  const flags = [NO_GUARD_PAGES, `--wasm-max-mem-pages=${pages}`, ...process.execArgv];
  // glibc would reserve 64 MiB for each thread.
  const env = { MALLOC_ARENA_MAX: "1", ...process.env };
  const child = spawn(process.execPath, [...flags, ...process.argv.slice(1)], { stdio: "inherit", env });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const)
    process.on(signal, () => child.kill(signal));
  // If the child cannot start, this process carries on, and names the cap in its error if it runs into it.
  await new Promise((resolve) => {
    child.on("error", resolve);
    child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal!]));
  });
}
