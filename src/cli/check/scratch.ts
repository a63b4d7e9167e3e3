import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { InputError } from "../../core/support/index.js";
import { causeOf } from "../../core/io/system-errors.js";

/** `read` returns when the shell's input ends, which it does however memtwin ends. */
const REMOVE_AT_END = 'read -r line; rm -rf -- "$0"';

/**
 * Gives the function that removes a file or folder. If memtwin ends before that is called, a shell does it. Checking
 * is synchronous, so no handler of ours could both stop it at Ctrl-C and clean up.
 */
export function removerOf(path: string): () => void {
  const shell = spawn("/bin/sh", ["-c", REMOVE_AT_END, resolve(path)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  });
  // The check itself does not need the shell.
  shell.on("error", () => {});
  return () => {
    shell.kill("SIGKILL");
    // A process that outlives the program may be adding files.
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  };
}

/** A new folder that only this user can read. */
export function makeLogFolder(): string {
  try {
    return mkdtempSync(join(resolve(tmpdir()), "memtwin-check-"));
  } catch (error) {
    throw new InputError(`Cannot make a folder for the logs in ${tmpdir()}: ${causeOf(error)}. Set TMPDIR to another.`);
  }
}
