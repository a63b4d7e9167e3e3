import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { orElse } from "../../core/support/index.js";

// Indices among the fields of /proc/PID/stat that follow the command's name.
const GROUP_FIELD = 2;
const START_TIME_FIELD = 19;

// A process can end at any moment, and only Linux has /proc, so each read has a fallback.
function statField(pid: number, index: number): string | undefined {
  const stat = orElse(() => readFileSync(`/proc/${pid}/stat`, "latin1"), "");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ")[index];
}

function startTimeOf(pid: number): string | undefined {
  return statField(pid, START_TIME_FIELD);
}

function childrenOf(pid: number): number[] {
  return orElse(() => readdirSync(`/proc/${pid}/task`), [])
    .flatMap((task) => orElse(() => readFileSync(`/proc/${pid}/task/${task}/children`, "latin1"), "").split(" "))
    .filter(Boolean)
    .map(Number);
}

/** A process that leads its own group, and all that it started. */
export class ProcessTree {
  /** Each member's start time, which tells it from a stranger that was given its id later. */
  private readonly members = new Map<number, string | undefined>();

  constructor(private readonly leader: number) {
    this.members.set(leader, startTimeOf(leader));
  }

  /**
   * Updates the list of members, and gives the process groups that they lead, negated as `kill` takes them. A process
   * that left the group can be found only while its parent lives.
   */
  survey(): number[] {
    for (const [pid, startTime] of this.members) {
      if (startTime === undefined || startTimeOf(pid) !== startTime) this.members.delete(pid);
      else for (const child of childrenOf(pid)) this.members.set(child, startTimeOf(child));
    }
    const groups = [...this.members.keys()].filter((pid) => statField(pid, GROUP_FIELD) === String(pid));
    return [...new Set([this.leader, ...groups])].map((group) => -group);
  }

  kill(): void {
    if (process.platform === "win32") {
      spawnSync("taskkill", ["/pid", String(this.leader), "/t", "/f"], { stdio: "ignore" });
      return;
    }
    for (const pid of [...this.survey(), ...this.members.keys()]) orElse(() => process.kill(pid, "SIGKILL"), false);
  }
}
