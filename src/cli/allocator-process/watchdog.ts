import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";

/**
 * Remembers the last line of ids that it was sent, and kills those when its input ends, as it does however memtwin
 * ends.
 */
const SCRIPT = 'while read -r line; do ids=$line; done; [ -z "$ids" ] || kill -s KILL -- $ids';

/** Kills processes if memtwin is itself killed, and so can run no handler. */
export class Watchdog {
  private readonly shell: ChildProcess | undefined;
  private readonly ended: Promise<unknown> | undefined;

  constructor() {
    if (process.platform === "win32") return;
    this.shell = spawn("/bin/sh", ["-c", SCRIPT], { detached: true, stdio: ["pipe", "ignore", "ignore"] });
    // The check itself does not need the watchdog.
    this.shell.stdin?.on("error", () => {});
    this.ended = once(this.shell, "exit").catch(() => {});
  }

  /** A negative id is a group. */
  watch(ids: readonly number[]): void {
    this.shell?.stdin?.write(`${ids.join(" ")}\n`);
  }

  async close(): Promise<void> {
    this.shell?.stdin?.end();
    await this.ended;
  }
}
