// The program shares memtwin's process group, so that it can use the terminal. A signal to that group, such as Ctrl-C,
// reaches it unaided, and one to memtwin alone must be passed on. Node does not say which of the two a signal was. So a
// small shell stands in the group as a witness, and prints each signal that it gets.
import { type ChildProcess, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { orElse } from "../../core/support/index.js";

/** Job schedulers use the last two to ask for a checkpoint. */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"] as const;
/** `timeout` signals memtwin and then its group. Two deliveries this close together count as one signal. */
const SAME_SIGNAL_MS = 100;
const ANSWER = "here";
const TRAPS = SIGNALS.map((signal) => `trap 'echo ${signal}; again=1' ${signal.slice("SIG".length)};`).join(" ");
/**
 * The witness's script, which answers each line that it reads. `read` fails when a signal interrupts it, and `again`
 * then keeps the loop going. Any other failure means that memtwin has ended.
 */
const WITNESS = `${TRAPS} while again=; read -r line && echo ${ANSWER} || [ -n "$again" ]; do :; done`;

function groupOf(processId: number): string | undefined {
  const stat = orElse(() => readFileSync(`/proc/${processId}/stat`, "latin1"), "");
  const [, , group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return group;
}

class Witness {
  /** When it last reported each signal. */
  readonly heardAt = new Map<string, number>();
  private readonly shell = spawn("/bin/sh", ["-c", WITNESS], { stdio: ["pipe", "pipe", "ignore"], env: {} });
  private readonly askers: (() => void)[] = [];
  /** With no shell, every signal is passed on. */
  private readonly ended = new Promise((done) => this.shell.on("error", done).on("exit", done));

  constructor() {
    this.shell.stdin.on("error", () => {});
    createInterface(this.shell.stdout).on("line", (line) => {
      if (line === ANSWER) this.askers.shift()?.();
      else this.heardAt.set(line, performance.now());
    });
  }

  /** Waits until the shell has reported every signal that it got before this call, however busy the machine is. */
  catchUp(): Promise<unknown> {
    this.shell.stdin.write("\n");
    return Promise.race([this.ended, new Promise<void>((done) => this.askers.push(done))]);
  }

  close(): void {
    this.shell.kill("SIGKILL");
  }
}

/** Until it is closed, signals do not end this process, and each reaches the program once. */
export class SignalRelay {
  program: ChildProcess | undefined;
  /** A signal that came before there was a program. */
  early: NodeJS.Signals | undefined;
  private readonly witness = new Witness();
  private lastRelay: Promise<void> | undefined;

  async open(): Promise<void> {
    for (const signal of SIGNALS) process.on(signal, this.onSignal);
    await this.witness.catchUp();
  }

  async close(): Promise<void> {
    // A signal that ended the program may arrive a second time. Keep handling it, or memtwin would die before it
    // reports.
    await this.lastRelay;
    for (const signal of SIGNALS) process.off(signal, this.onSignal);
    this.witness.close();
  }

  private readonly onSignal = (signal: NodeJS.Signals): void => {
    if (this.program) this.lastRelay = this.relay(signal, this.program);
    else this.early = signal;
  };

  private async relay(signal: NodeJS.Signals, program: ChildProcess): Promise<void> {
    const heardAt = performance.now();
    await sleep(SAME_SIGNAL_MS);
    await this.witness.catchUp();
    const wasForGroup = (this.witness.heardAt.get(signal) ?? -Infinity) > heardAt - SAME_SIGNAL_MS;
    if (!wasForGroup || groupOf(program.pid!) !== groupOf(process.pid)) program.kill(signal);
  }
}
